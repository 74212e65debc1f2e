#include "tilec/Package/Repeats.h"
#include "../Support/Expectations.h"
#include "tilec/Package/Walk.h"

#include <random>

using namespace tilec;

namespace {

Program nestOf(const std::vector<RepeatStep> &repeats) {
  Program program;
  program.steps.assign(repeats.begin(), repeats.end());
  program.steps.emplace_back(ComputeStep{});
  program.steps.insert(program.steps.end(), repeats.size(), EndStep{});
  return program;
}

TEST(Repeats, CountsAgreeWithAnExecution) {
  std::mt19937 random(1);
  int valid = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<RepeatStep> repeats(2 + random() % 3);
    for (size_t depth = 0; depth < repeats.size(); ++depth) {
      repeats[depth].count = int64_t(random() % 6);
      for (size_t loop = 0; loop < depth; ++loop)
        repeats[depth].advance.push_back(random() % 2 ? 0 : int64_t(random() % 4) - 1);
    }
    Program program = nestOf(repeats);
    if (test::refuses([&] { enclosingRepeats(program); }, "a repeat"))
      continue;
    ++valid;
    int64_t executions = 0, greatest = 0;
    forEachExecutedStep(program, [&](size_t, std::span<const int64_t> iterations) {
      ++executions;
      greatest = std::max(greatest, iterations.back() + 1);
    });
    ASSERT_EQ(executionsByStep(program)[repeats.size()], executions);
    ASSERT_EQ(executionsOf(nestAround(program, repeats.size()), {}), executions);
    ASSERT_EQ(enclosingRepeats(program)[repeats.size()].back(), greatest);
  }
  EXPECT_GT(valid, 300);
}

TEST(Repeats, OnlyLoopsThatMoveACountAreWalked) {
  EXPECT_EQ(executionsByStep(nestOf({{1 << 28}, {1000}, {1, {0, 1}}}))[3], 500'500LL << 28);
}

TEST(Repeats, BadCountsAreRefused) {
  EXPECT_REFUSED(enclosingRepeats(nestOf({{4}, {2, {-1}}})), "step 1: a repeat's count is -1");
  EXPECT_REFUSED(enclosingRepeats(nestOf({{1}, {0, {1}}})), "never runs");
  EXPECT_REFUSED(enclosingRepeats(nestOf({{4}, {1, {1, 1}}})), "lies in 1");
  EXPECT_REFUSED(enclosingRepeats(nestOf({{1 << 28}, {0, {1}}})), "limit");
}

} // namespace
