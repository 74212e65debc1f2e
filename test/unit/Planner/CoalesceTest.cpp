#include "tilec/Planner/Coalesce.h"

#include "../Layout/Random.h"

#include <gtest/gtest.h>

namespace tilec::test {
namespace {

using namespace coalescing;
using Buffers = std::vector<size_t>;

TEST(Coalesce, SharesOnlyWhatIsNeverLiveAtOnce) {
  Problem problem{{{{0, 2}, 8}, {{3, 6}, 8}, {{6, 9}, 8}}, {}, {{0, 1}, {1, 2}}};
  EXPECT_EQ(coalesce(problem), (Buffers{0, 0, 2}));
  std::ranges::reverse(problem.wishes);
  problem.wishes.emplace_back(0, 2);
  EXPECT_EQ(coalesce(problem), (Buffers{0, 0, 2}));
}

TEST(Coalesce, ARowTakesOnlyWhatFitsIt) {
  auto shares = [](const Tensor &inLoop, int64_t rowBytes) {
    Problem problem{{inLoop, {{5, 9}, 4 * rowBytes, {}, {{0, rowBytes}}}}, {}, {{0, 1}}};
    return coalesce(problem)[1] == 0;
  };
  EXPECT_TRUE(shares({{1, 4}, 24, {0}}, 24));
  EXPECT_FALSE(shares({{1, 4}, 40, {0}}, 24));
  // The second row would start 40 bytes in, where no gemm can read.
  EXPECT_FALSE(shares({{1, 4}, 32, {0}}, 40));
  EXPECT_FALSE(shares({.life = {1, 4}, .bytes = 32, .loops = {0}, .isPlain = true}, 32));
  EXPECT_FALSE(shares({{1, 4}, 96, {}, {{0, 16}}}, 24));
}

TEST(Coalesce, StateKeepsItsTilesAndItsSize) {
  auto shares = [](const Tensor &other) {
    Problem problem{{other, {.life = {5, 9}, .bytes = 16, .isState = true}}, {}, {{0, 1}}};
    return coalesce(problem)[1] == 0;
  };
  EXPECT_TRUE(shares({{1, 4}, 16}));
  EXPECT_FALSE(shares({{1, 4}, 24}));
  EXPECT_FALSE(shares({.life = {1, 4}, .bytes = 16, .grid = 1}));
  EXPECT_FALSE(shares({.life = {1, 4}, .bytes = 16, .isState = true}));
}

TEST(Coalesce, RandomWishesAreGrantedUnlessTheyClash) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random(seed);
    Problem problem;
    for (int tensor = 0; tensor < 12; ++tensor) {
      int64_t first = random.between(0, 30);
      problem.tensors.push_back({{first, first + random.between(0, 8)}, 8});
      problem.wishes.emplace_back(random.between(0, 11), random.between(0, 11));
    }
    Buffers buffers = coalesce(problem);
    auto clash = [&](size_t first, size_t second) {
      for (size_t a = 0; a < buffers.size(); ++a)
        for (size_t b = 0; b < buffers.size(); ++b)
          if (Lifetime x = problem.tensors[a].life, y = problem.tensors[b].life;
              a != b && buffers[a] == first && buffers[b] == second && x.first <= y.last &&
              y.first <= x.last)
            return true;
      return false;
    };
    for (size_t buffer : buffers)
      EXPECT_FALSE(clash(buffer, buffer)) << "seed " << seed;
    for (auto [a, b] : problem.wishes)
      EXPECT_TRUE(buffers[a] == buffers[b] || clash(buffers[a], buffers[b])) << "seed " << seed;
  }
}

} // namespace
} // namespace tilec::test
