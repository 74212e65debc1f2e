#include "tilec/Allocator/Solver.h"
#include "tilec/Allocator/Checker.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace tilec::allocator {
namespace {

struct Dice {
  std::mt19937 random;
  int32_t below(int64_t limit) { return static_cast<int32_t>(random() % limit); }
};

bool liveTogether(const Buffer &a, const Buffer &b) {
  return std::max(a.birth, b.birth) < std::min(a.death, b.death);
}

/// Uses every kind of constraint, on a memory of a few bytes.
Problem tinyProblem(Dice &dice) {
  Problem problem{.elements = {4, 1, 2}};
  for (int count = 0; count < 6; ++count) {
    Buffer &buffer = problem.buffers.emplace_back(Buffer{.birth = dice.below(4)});
    buffer.death = buffer.birth + 1 + dice.below(3);
    buffer.size = 1 + dice.below(3);
    buffer.alignment = dice.below(4) == 0 ? 2 : 1;
    buffer.allowed = {dice.below(5) == 0 ? 1 + dice.below(3) : 0, 6 + dice.below(20)};
  }
  for (int32_t first = 0; first < 3; ++first)
    if (liveTogether(problem.buffers[first], problem.buffers[first + 3]) && dice.below(2) == 0)
      problem.required.push_back({first, first + 3});
  problem.arena = {0, peakLiveBytes(problem) + dice.below(2)};
  return problem;
}

/// Tries every address for every buffer.
bool isSolvable(const Problem &problem, std::vector<int64_t> &addresses) {
  const size_t index = addresses.size();
  if (index == problem.buffers.size())
    return std::ranges::none_of(
        problem.required, [&](Separation pair) { return shareElement(problem, addresses, pair); });
  const Buffer &buffer = problem.buffers[index];
  for (int64_t at = 0; at + buffer.size <= problem.arena.end; at += buffer.alignment) {
    bool free = buffer.allowed.holds(at, buffer.size);
    for (size_t other = 0; other < index && free; ++other)
      free =
          !liveTogether(buffer, problem.buffers[other]) ||
          !AddressRange{at, at + buffer.size}.meets(addresses[other], problem.buffers[other].size);
    addresses.push_back(at);
    if (free && isSolvable(problem, addresses))
      return true;
    addresses.pop_back();
  }
  return false;
}

/// Stacks buffers on the lowest stretch of a memory until it is full, so no byte is to spare.
Problem perfectProblem(Dice &dice, int32_t steps) {
  Problem problem{.arena = {0, 1 << 16}};
  std::vector<int64_t> heights(steps, 0);
  for (auto low = heights.begin(); *low < problem.arena.end;
       low = std::ranges::min_element(heights)) {
    auto flatEnd = std::find_if(low, heights.end(), [&](int64_t height) { return height != *low; });
    int64_t birth = low - heights.begin(),
            length = 1 + dice.below(std::min<int64_t>(flatEnd - low, 10));
    int64_t size = std::min(problem.arena.end - *low, int64_t{2048} * (1 + dice.below(8)));
    std::fill_n(low, length, *low + size);
    problem.buffers.push_back({birth, birth + length, size});
  }
  return problem;
}

/// Like a compiled program on the real memory, with empty and unused buffers thrown in.
Problem programProblem(Dice &dice, int32_t count) {
  Problem problem{.arena = {0x60000, 0xe7bb0}};
  for (int32_t index = 0; index < count; ++index) {
    Buffer &buffer = problem.buffers.emplace_back(Buffer{.birth = index / 2});
    buffer.death = buffer.birth + dice.below(dice.below(10) == 0 ? 40 : 6);
    buffer.size = int64_t{8} * dice.below(dice.below(2) == 0 ? 20 : 4000);
    buffer.alignment = dice.below(2) == 0 ? 8 : 32;
    buffer.preferred = {0x80000};
    buffer.preferenceWeight = dice.below(2);
    if (index < 4)
      continue;
    problem.wished.push_back({index, index - 1 - dice.below(4), dice.below(100)});
    if (dice.below(4) == 0) {
      buffer.allowed = {0x80000};
      problem.required.push_back({index, index - 1});
    }
  }
  return problem;
}

TEST(Greedy, PacksFromTheTop) {
  Problem problem{.buffers = {{0, 2, 40, 32}, {1, 3, 8, 8}, {2, 3, 16, 8}}, .arena = {0, 1000}};
  Solution solution = allocateGreedily(problem);
  EXPECT_EQ(solution.addresses, (std::vector<int64_t>{960, 952, 984}));
  EXPECT_EQ(solution.extent, 48);
  EXPECT_TRUE(allocate({}).fits());
}

TEST(Greedy, GivesUpTheLighterWish) {
  // Two elements for three buffers that all wish to be apart.
  Problem problem{.buffers = {{0, 1, 8}, {0, 1, 8}, {0, 1, 8}},
                  .wished = {{0, 1, 3}, {0, 2, 50}, {1, 2, 40}},
                  .arena = {0x80000, 0x90000}};
  EXPECT_EQ(allocateGreedily(problem).penalty, 3);
  problem.arena.begin -= 8;
  EXPECT_EQ(allocateGreedily(problem).penalty, 0);
}

TEST(Greedy, MeetsAPreferenceForLowAddresses) {
  Problem problem{.buffers = {{.death = 1, .size = 8, .preferred = {0, 64}, .preferenceWeight = 1}},
                  .arena = {0, 128}};
  EXPECT_EQ(allocateGreedily(problem).addresses[0], 56);
}

TEST(Greedy, GrantsNearlyAllWishesOfALargeRoomyProblem) {
  Dice dice{std::mt19937(1)};
  Problem problem = programProblem(dice, 5000);
  Solution solution = allocateGreedily(problem);
  check(problem, solution);
  EXPECT_TRUE(solution.fits());
  // The wishes weigh about 250,000 in all.
  EXPECT_LT(solution.penalty, 100);
}

TEST(Search, AgreesWithExhaustiveTrial) {
  Dice dice{std::mt19937(2)};
  int solvable = 0;
  for (int round = 0; round < 1000; ++round) {
    Problem problem = tinyProblem(dice);
    std::vector<int64_t> addresses;
    std::optional<Solution> solution = search(problem);
    ASSERT_EQ(solution.has_value(), isSolvable(problem, addresses)) << round;
    if (solution) {
      check(problem, *solution);
      ++solvable;
    }
  }
  EXPECT_GT(solvable, 200);
  EXPECT_LT(solvable, 950);
}

TEST(Search, FindsPerfectPackingsThatGreedyMisses) {
  Dice dice{std::mt19937(3)};
  int missed = 0;
  for (int round = 0; round < 20; ++round) {
    Problem problem = perfectProblem(dice, 30);
    missed += !allocateGreedily(problem).fits();
    Solution solution = allocate(problem);
    check(problem, solution);
    EXPECT_TRUE(solution.fits()) << round;
    EXPECT_EQ(allocate(problem).addresses, solution.addresses);
    EXPECT_FALSE(search(problem, 100));
  }
  EXPECT_GT(missed, 5);
}

TEST(Allocate, AFailureIsValidAndNoWorseThanGreedy) {
  Dice dice{std::mt19937(4)};
  for (int round = 0; round < 60; ++round) {
    Problem problem = programProblem(dice, 80);
    int64_t spare = int64_t{round - 20} * 1000;
    problem.arena.begin = problem.arena.end - peakLiveBytes(problem) - spare;
    Solution solution = allocate(problem, 300'000);
    check(problem, solution);
    EXPECT_GE(solution.shortfall, -spare);
    EXPECT_LE(solution.shortfall, allocateGreedily(problem).shortfall);
  }
}

} // namespace
} // namespace tilec::allocator
