#include "Builder.h"

#include "tilec/Schedule/Consolidate.h"

#include <gtest/gtest.h>

namespace tilec::test {
namespace {

TEST(Spills, AStoreKeepsTheCopyOfASliceThatMoves) {
  Builder builder(1);
  int32_t stack = builder.input(64), slice = builder.buffer(32);
  builder.repeat(2);
  builder.call({0}, copy(at(stack, 0, {}, {32}), at(slice), 32));
  builder.program().steps.emplace_back(HostStep{Purpose::Store, {builder.everywhere(slice)}});
  builder.end();
  builder.output({stack});
  EXPECT_EQ(consolidate(builder.program(), builder.executable.target).droppedCalls, 0);
}

TEST(Spills, NothingMovesOverALoadOrAStore) {
  Builder builder(2);
  int32_t x = builder.input(), stored = builder.buffer(), loaded = builder.buffer();
  int32_t y = builder.buffer();
  std::vector<Step> &steps = builder.program().steps;
  builder.phase({send(0, at(x), {1}, at(stored), 8)});
  steps.emplace_back(HostStep{Purpose::Store, {builder.everywhere(stored)}});
  steps.emplace_back(HostStep{Purpose::Load, {builder.everywhere(loaded)}});
  builder.phase({send(1, at(loaded), {0}, at(y), 8)});
  builder.output({y});
  ASSERT_TRUE(consolidateAndAllocate(builder.executable).fits);
  ASSERT_EQ(steps.size(), 6);
  EXPECT_EQ(std::get<HostStep>(steps[2]).purpose, Purpose::Store);
  EXPECT_EQ(std::get<HostStep>(steps[3]).purpose, Purpose::Load);
}

} // namespace
} // namespace tilec::test
