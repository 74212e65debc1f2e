#include "tilec/Layout/Spread.h"

#include "Links.h"
#include "Shipper.h"
#include "tilec/Target/Timing.h"

#include <algorithm>
#include <numeric>

namespace tilec {

namespace {

/// Shorter runs would spend too much on starting transfers, and on table entries.
/// A tile holds its piece of every chunk, though, so with many chunks an even share matters more.
int64_t pieceBytesFor(const Layout &layout, int64_t chipBytes, const Target &target) {
  // So it does for a small weight, whose few holders each have a piece of every layer's.
  constexpr int64_t smallWeight = 16384;
  int64_t shardBytes = layout.storage().chunkBytes;
  int64_t usual = shardBytes * layout.shardCount() <= smallWeight ? 256
                  : shardBytes > 2048                             ? 1280
                                                                  : 512;
  int64_t shortest = roundUp(ceilDiv(shardBytes, ceilDiv(shardBytes * layout.chunks(), usual)), 8);
  return std::max(shortest, roundUp(ceilDiv(chipBytes, target.tiles), 8));
}

/// Each chip's share of the shards, in the order of the grid, so that most stay where they are
/// used.
std::vector<Shape> shardsByChip(const Layout &layout, bool copyPerChip, const Target &target) {
  std::vector<std::pair<int64_t, int64_t>> byPoint;
  for (int64_t number = layout.shardCount(); number-- > 0;)
    byPoint.emplace_back(layout.shard(number).point, number);
  std::ranges::sort(byPoint);

  std::vector<Shape> shares(copyPerChip ? target.chips : 1);
  for (auto [point, number] : byPoint) {
    if (shares.size() == 1) {
      shares[0].push_back(number);
      continue;
    }
    for (int32_t tile : layout.tilesOf(layout.shard(number), target))
      if (Shape &share = shares[tile / target.tiles]; share.empty() || share.back() != number)
        share.push_back(number);
  }
  return shares;
}

} // namespace

Spread spread(const Layout &layout, bool copyPerChip, const Target &target) {
  int64_t shardBytes = layout.storage().chunkBytes;
  std::vector<Shape> shares = shardsByChip(layout, copyPerChip, target);
  int64_t chipsAShare = target.chips / std::ssize(shares);
  int64_t largest = std::ssize(std::ranges::max(shares, {}, &Shape::size));

  Spread result{pieceBytesFor(layout, ceilDiv(largest * shardBytes, chipsAShare), target)};
  for (int64_t share = 0; share < std::ssize(shares); ++share) {
    int64_t start = std::ssize(result.pieceChips) * result.pieceBytes;
    for (size_t i = 0; i < shares[share].size(); ++i)
      result.slots.push_back(
          {shares[share][i], shares.size() > 1 ? share : -1, start + int64_t(i) * shardBytes});
    int64_t pieces = ceilDiv(std::ssize(shares[share]) * shardBytes, result.pieceBytes);
    for (int64_t piece = 0; piece < pieces; ++piece)
      result.pieceChips.push_back(share + piece * chipsAShare / pieces);
  }
  return result;
}

SpreadCost estimateSpread(const Layout &layout, bool copyPerChip, const Target &target) {
  int64_t shardBytes = layout.storage().chunkBytes, total = layout.shardCount() * shardBytes;
  SpreadCost cost{.chipBytes = total};
  if (target.chips > 1) {
    LinkLoads links(target);
    std::vector<Shard> shards = sampleShards(layout, 16 * target.chips);
    int64_t count = std::ssize(shards), copies = 0;
    for (int64_t i = 0; i < count; ++i) {
      auto [first, last] = chipsOf(layout, shards[i], target);
      copies += last - first + 1;
      for (int64_t chip = i * target.chips / count; chip * count < (i + 1) * target.chips; ++chip)
        links.add(chip, first, last, double(total) / double(std::max(count, target.chips)));
    }
    cost.move.linkCycles = copyPerChip ? 0 : links.cycles();
    if (!copyPerChip)
      cost.chipBytes = ceilDiv(total, target.chips);
    else if (layout.points > target.tiles)
      cost.chipBytes = total * copies / count / target.chips;
  }

  cost.pieceBytes = pieceBytesFor(layout, cost.chipBytes, target);
  int64_t longest = std::min(cost.pieceBytes, target.longestTransfer);
  int64_t runs = ceilDiv(shardBytes, longest) + (shardBytes % longest != 0);
  int64_t runBytes = roundUp(ceilDiv(shardBytes, runs), 8);
  bool paired = layout.fillsPairs(target) && !cost.move.linkCycles;
  cost.move.load = std::max(runs * timing::transferLength(target, runBytes, paired),
                            timing::transferLength(target, cost.pieceBytes, false));
  cost.move.ends = runs + ceilDiv(cost.pieceBytes, runBytes);
  return cost;
}

Expansion expand(const Spread &spread, std::span<const int32_t> holders, const Layout &layout,
                 const Target &target) {
  int64_t shardBytes = layout.storage().chunkBytes;
  Shipper shipper(target, layout, target.longestTransfer);
  for (const Spread::Slot &slot : spread.slots) {
    std::vector<int32_t> tiles = layout.tilesOf(layout.shard(slot.shard), target);
    if (slot.chip >= 0)
      std::erase_if(tiles, [&](int32_t tile) { return tile / target.tiles != slot.chip; });
    std::vector<Shipper::Run> runs;
    for (int64_t done = 0; done < shardBytes; done += runs.back().bytes) {
      int64_t piece = (slot.start + done) / spread.pieceBytes;
      int64_t offset = (slot.start + done) % spread.pieceBytes;
      runs.push_back({holders[piece], int32_t(offset), int32_t(done),
                      int32_t(std::min(spread.pieceBytes - offset, shardBytes - done))});
    }
    shipper.ship(runs, tiles, DestinationBuffer);
  }
  return shipper.finish(/*shareSources=*/false, /*alone=*/true);
}

} // namespace tilec
