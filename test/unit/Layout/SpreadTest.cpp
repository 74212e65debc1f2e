#include "tilec/Layout/Spread.h"
#include "Cases.h"
#include "Tiles.h"

#include <gtest/gtest.h>

namespace tilec::test {
namespace {

using enum ScalarType;
using Label = Tiles::Label;

constexpr int seeds = 200;

/// Stores a weight as `spread` says, runs its multicast, and checks each replica of each shard.
testing::AssertionResult multicasts(const Layout &layout, bool copyPerChip,
                                    const Target &target) try {
  Spread pieces = spread(layout, copyPerChip, target);
  std::vector<int32_t> holders, taken(target.chips, 0);
  for (int64_t chip : pieces.pieceChips) {
    if (taken[chip] == target.tiles)
      fail("chip {} has more pieces than tiles", chip);
    holders.push_back(int32_t(chip * target.tiles + taken[chip]++));
  }
  int64_t bytes = layout.storage().chunkBytes, wrong = 0;
  auto labelAt = [&](int64_t shard, int64_t byte) { return Label(256 + shard * bytes + byte); };
  Tiles tiles(target, {pieces.pieceBytes, bytes});
  for (auto [shard, chip, start] : pieces.slots)
    for (int64_t byte = 0; byte < bytes; ++byte)
      tiles.at(holders.at((start + byte) / pieces.pieceBytes), SourceBuffer,
               (start + byte) % pieces.pieceBytes) = labelAt(shard, byte);

  Expansion expansion = expand(pieces, holders, layout, target);
  tiles.exchange(expansion.groups);
  tiles.compute(expansion.copies);
  for (int64_t shard = 0; shard < layout.shardCount(); ++shard)
    for (int32_t tile : layout.tilesOf(layout.shard(shard), target))
      for (int64_t byte = 0; byte < bytes; ++byte)
        wrong += tiles.at(tile, DestinationBuffer, byte) != labelAt(shard, byte);
  return wrong ? testing::AssertionFailure() << wrong << " bytes are wrong"
               : testing::AssertionSuccess();
} catch (const Error &error) {
  return testing::AssertionFailure() << error.what();
}

TEST(Spread, EveryReplicaReceivesItsShard) {
  for (int seed = 0; seed < seeds / 4; ++seed) {
    Random random(seed);
    Target target{.chips = random.between(1, 3), .tiles = random.oneOf({1, 3, 4, 8})};
    Layout layout = random.layout(F16, random.shape(1000), target.totalTiles(), true);
    EXPECT_TRUE(multicasts(layout, random.oneIn(2), target)) << "seed " << seed;
  }
}

TEST(Spread, StoresAWeightOnceAndEvenly) {
  // 256 × 256 × 2 bytes over 64 tiles, although kernels read 16 copies.
  Spread pieces = spread(cutInto(F16, {256, 256}, {4, 1}, 16), false, {.tiles = 64});
  EXPECT_EQ(pieces.pieceBytes, 2048);
  EXPECT_EQ(pieces.pieceChips.size(), 64);
}

TEST(Spread, IsCloseToItsEstimate) {
  for (int seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(seed);
    Case c = regridding(seed);
    Spread pieces = spread(c.destination, false, c.target);
    std::vector<int32_t> holders(pieces.pieceChips.size());
    std::iota(holders.begin(), holders.end(), 0);
    Traffic real = trafficOf(expand(pieces, holders, c.destination, c.target).groups, c.target);

    SpreadCost cost = estimateSpread(c.destination, false, c.target);
    EXPECT_EQ(cost.pieceBytes, pieces.pieceBytes);
    if (real.load == 0)
      continue;
    EXPECT_NEAR(double(cost.move.load) / double(real.load), 1, 0.2);
    EXPECT_GE(2 * cost.move.ends, real.ends);
  }
}

} // namespace
} // namespace tilec::test
