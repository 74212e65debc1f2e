#include "Random.h"

#include <gtest/gtest.h>

namespace tilec::test {
namespace {

std::vector<int32_t> rowsShownBy(const Shape &digits, const Linear &row) {
  std::vector<int32_t> rows;
  Shape strides = rowMajorStrides(digits);
  for (int64_t position = 0; position < product(digits); ++position) {
    int64_t index = row.offset;
    for (size_t digit = 0; digit < digits.size(); ++digit)
      index += position / strides[digit] % digits[digit] * row.steps[digit];
    rows.push_back(int32_t(index));
  }
  return rows;
}

TEST(ViewOfRows, ShowsThoseRowsOrIsNothing) {
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    Shape digits;
    Linear row{500, {}};
    for (int64_t count = random.between(1, 3); count > 0; --count) {
      digits.push_back(random.between(1, 5));
      row.steps.push_back(random.between(-12, 12));
    }
    std::vector<int32_t> rows = rowsShownBy(digits, row);
    bool isRegular = random.oneIn(2);
    rows[random.between(0, std::ssize(rows) - 1)] += !isRegular;
    std::optional<IndexMap> view = viewOfRows(rows, 1);
    ASSERT_TRUE(view || !isRegular) << "seed " << seed;
    if (view)
      EXPECT_EQ(rowsShownBy(view->extents(), view->source[0]), rows) << "seed " << seed;
  }
}

TEST(Stack, RowsLieEndToEndEvenIfTheyAreScalars) {
  for (const Shape &shape : {Shape{}, Shape{3}, Shape{2, 5}}) {
    Layout row = Layout::whole(ScalarType::F16, shape), stack = row.stacked(7);
    EXPECT_NO_THROW(verify(stack));
    EXPECT_EQ(stack.bytes(), 7 * row.bytes());
    EXPECT_EQ(stack.row(), row);
  }
  EXPECT_FALSE(Layout::whole(ScalarType::F16, {7}).row());
}

} // namespace
} // namespace tilec::test
