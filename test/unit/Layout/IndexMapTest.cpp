#include "Random.h"

#include <gtest/gtest.h>

namespace tilec::test {
namespace {

constexpr int seeds = 1000;

TEST(IndexMap, SlicesPadAndReverse) {
  EXPECT_EQ(tabulate(IndexMap::slice({5}, {4}, {-1}, {2}), {5}), (Shape{filled, 1, 3, filled}));
  EXPECT_EQ(tabulate(IndexMap::slice({3}, {3}, {2}, {-1}), {3}), (Shape{2, 1, 0}));
}

TEST(IndexMap, SelectsAndGroupsAxes) {
  EXPECT_EQ(tabulate(IndexMap::select({2, 3}, {0, -1}, 1), {2}), (Shape{0, 0, 0, 1, 1, 1}));
  EXPECT_EQ(tabulate(IndexMap::group({2, 3}, {{1, 0}}), {2, 3}), (Shape{0, 3, 1, 4, 2, 5}));
}

TEST(IndexMap, ComposesAsItsTablesDo) {
  int composed = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    Shape source = random.shape(100);
    IndexMap inner = random.view(source), outer = random.view(inner.shape());
    std::optional<IndexMap> both = compose(outer, inner);
    if (!both)
      continue;
    ++composed;
    Shape first = tabulate(inner, source), wanted = tabulate(outer, inner.shape());
    for (int64_t &element : wanted)
      element = element == filled ? filled : first[element];
    ASSERT_EQ(both->shape(), outer.shape()) << "seed " << seed;
    ASSERT_EQ(tabulate(*both, source), wanted) << "seed " << seed;
  }
  EXPECT_GT(composed, seeds * 3 / 4);
}

TEST(IndexMap, ReshapesKeepRowMajorOrder) {
  int reshaped = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    Shape source = random.shape(200), shape = random.refactored(source);
    if (std::optional<IndexMap> map = IndexMap::reshape(source, shape)) {
      ++reshaped;
      ASSERT_EQ(map->shape(), shape) << "seed " << seed;
      ASSERT_EQ(tabulate(*map, source), firstIntegers(product(shape))) << "seed " << seed;
    }
  }
  EXPECT_GT(reshaped, seeds / 2);
}

TEST(IndexMap, ReshapesNeedACommonFactoring) {
  EXPECT_TRUE(IndexMap::reshape({27, 27, 1152}, {729, 16, 72}));
  EXPECT_FALSE(IndexMap::reshape({6, 4}, {4, 6}));
}

TEST(IndexMap, AReorderingAndItsInverseCancel) {
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    Shape source = random.shape(200);
    IndexMap map = random.reordering(source);
    std::optional<IndexMap> inverse = invert(map, source);
    ASSERT_TRUE(inverse) << "seed " << seed;
    ASSERT_EQ(inverse->shape(), source) << "seed " << seed;
    Shape forward = tabulate(map, source), back = tabulate(*inverse, map.shape());
    for (size_t element = 0; element < back.size(); ++element)
      ASSERT_EQ(forward[back[element]], element) << "seed " << seed;
  }
}

TEST(IndexMap, ClaimsNoMoreThanItsTableShows) {
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    Shape source = random.shape(100);
    IndexMap map = random.view(source);
    Shape table = tabulate(map, source), all = firstIntegers(product(source));
    EXPECT_TRUE(map.fits(source)) << "seed " << seed;
    EXPECT_EQ(map.isIdentity(source), map.shape() == source && table == all) << "seed " << seed;

    std::ranges::sort(table);
    EXPECT_TRUE(!invert(map, source) || table == all) << "seed " << seed;
    std::erase(table, filled);
    bool repeats = std::ranges::adjacent_find(table) != table.end();
    EXPECT_FALSE(repeats && map.isInjective()) << "seed " << seed;
  }
}

TEST(IndexMap, SimplifyingMergesDigitsAndDropsIdleGuards) {
  // 4 × d0 + d2 counts straight from 0 to 11, which is always below 12.
  IndexMap map{{{3, 1, 4}}, {{0, {4, 7, 1}}}, {{{0, {4, 7, 1}}, 12}}};
  map.simplify();
  EXPECT_EQ(map, IndexMap::identity({12}));
}

} // namespace
} // namespace tilec::test
