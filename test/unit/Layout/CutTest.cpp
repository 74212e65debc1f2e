#include "tilec/Layout/Cut.h"

#include "Random.h"

#include <gtest/gtest.h>

namespace tilec::test {
namespace {

/// The row-major elements of one item.
Shape elementsOf(const Shape &shape, Cut cut, int64_t items, int64_t item) {
  Shape elements;
  for (int64_t number = 0; number < product(shape); ++number)
    if (positionOf(number, shape)[cut.axis] / cut.stride % items == item)
      elements.push_back(number);
  return elements;
}

TEST(Cut, ANarrowedViewOfAnItemIsThatItemOfTheView) {
  int separable = 0;
  for (int seed = 0; seed < 2000; ++seed) {
    Random random(seed);
    Shape source = random.shape(200);
    IndexMap view = random.view(source);
    size_t axis = random.between(0, std::ssize(view.digits) - 1);
    int64_t extent = view.shape()[axis], items = random.shuffled(divisorsOf(extent))[0];
    Cut cut{axis, random.shuffled(divisorsOf(extent / items))[0]};
    std::optional<CutView> found = items > 1 ? CutView::of(view, source, cut, items) : std::nullopt;
    if (!found)
      continue;
    ++separable;

    int64_t item = random.between(0, items - 1);
    Shape piece = source, inPiece = firstIntegers(product(source));
    if (found->source) {
      piece[found->source->axis] /= items;
      inPiece = elementsOf(source, *found->source, items, item);
    }
    Shape whole = tabulate(view, source), wanted, got;
    for (int64_t element : elementsOf(view.shape(), cut, items, item))
      wanted.push_back(whole[element]);
    for (int64_t element : tabulate(found->narrowed(1), piece))
      got.push_back(element == filled ? filled : inPiece.at(element));
    ASSERT_EQ(got, wanted) << "seed " << seed;
  }
  EXPECT_GT(separable, 400);
}

} // namespace
} // namespace tilec::test
