#include "tilec/Layout/Expansion.h"

#include "Delivery.h"
#include "Shipper.h"
#include "tilec/Layout/LocalCopy.h"

#include <algorithm>
#include <cstring>

namespace tilec {

Expansion expand(const Move &move, uint64_t fill, const Target &target, bool isOnEveryTile) {
  Shipper shipper(target, move.destination, longestRun(move, target));
  std::map<std::pair<int64_t, int64_t>, std::vector<int32_t>> fills;
  std::vector<TileCall> refills;
  int64_t landingBytes = 0;
  std::vector<Shipper::Run> direct, landed;
  bool leavesNoTileIdle =
      move.destination.points == target.tiles || move.destination.points == target.totalTiles();
  bool copiesOwn = leavesNoTileIdle || !move.offsets.empty() || !isOnEveryTile ||
                   !planDelivery(move, typicalShard(move), target).localCopies.empty();
  for (int64_t number = 0, end = move.destination.shardCount(); number < end; ++number) {
    Shard shard = move.destination.shard(number);
    ShardDelivery delivery = planDelivery(move, shard, target, copiesOwn);
    std::vector<int32_t> tiles = move.destination.tilesOf(shard, target);
    landingBytes = std::max(landingBytes, delivery.landingBytes);
    for (ByteRange range : delivery.padding)
      std::ranges::copy(tiles, std::back_inserter(fills[{range.begin, range.end}]));
    for (const Nest &nest : delivery.localCopies)
      shipper.copy(nest, tiles, SourceBuffer, DestinationBuffer);
    for (const Nest &nest : delivery.overrun) {
      Call call = fillCall(nest, move.destination.type, fill);
      call.writes[0].buffer = DestinationBuffer;
      auto known = std::ranges::find(refills, call, &TileCall::call);
      TileCall &refill = known != refills.end() ? *known : refills.emplace_back(TileCall{{}, call});
      refill.tiles.insert(refill.tiles.end(), tiles.begin(), tiles.end());
    }

    direct.clear();
    landed.clear();
    for (const Shipment &shipment : delivery.shipments) {
      std::vector<Shipper::Run> &runs = shipment.unpack.empty() ? direct : landed;
      shipment.transfers.forEachRun([&](int64_t point, int64_t from, int64_t to) {
        runs.push_back({move.source.tileOf(point, target), int32_t(from), int32_t(to),
                        int32_t(shipment.transfers.runBytes)});
      });
      for (const Nest &nest : shipment.unpack)
        shipper.copy(nest, tiles, LandingBuffer, DestinationBuffer);
    }
    shipper.ship(direct, tiles, DestinationBuffer);
    shipper.ship(landed, tiles, LandingBuffer);
  }

  Expansion expansion =
      shipper.finish(move.view.broadcastFactor() > 1, move.offsets.empty() && isOnEveryTile);
  expansion.landingBytes = landingBytes;
  for (TileCall &refill : refills) {
    std::ranges::sort(refill.tiles);
    expansion.copies.push_back(std::move(refill));
  }
  for (auto &[range, tiles] : fills) {
    std::ranges::sort(tiles);
    Call call = fillCall(range.first, range.second - range.first, move.destination.type, fill);
    call.writes[0].buffer = DestinationBuffer;
    expansion.fills.push_back({std::move(tiles), std::move(call)});
  }
  return expansion;
}

std::vector<HostRun> hostRunsTo(const Layout &layout, const IndexMap &view, const Shape &portShape,
                                const Target &target) {
  Layout port = Layout::whole(layout.type, portShape);
  Move move{port, view, layout, {}, /*fromHost=*/true};
  int64_t size = sizeOf(layout.type), bytes = layout.bytes();
  std::vector<HostRun> runs;
  for (int64_t number = 0, end = layout.shardCount(); number < end; ++number) {
    Shard shard = layout.shard(number);
    HostRun &run = runs.emplace_back(HostRun{layout.tileOf(shard.point, target), 0, bytes});
    for (Nest &nest : contentsOf(move, shard).nests) {
      HostBlock &block = run.blocks.emplace_back(nest.source / size, nest.destination / size);
      nest.loops.insert(nest.loops.begin(), {nest.runBytes / size, 0, size, size});
      for (size_t i = nest.loops.size(); i-- > 0;) {
        block.counts.push_back(nest.loops[i].count);
        block.tensorStrides.push_back(nest.loops[i].source / size);
        block.runStrides.push_back(nest.loops[i].destination / size);
      }
    }
  }
  return runs;
}

template <size_t Bytes>
static void copyRuns(const Nest &nest, const std::byte *from, std::byte *to) {
  nest.forEachRun([&](int64_t, int64_t source, int64_t destination) {
    std::memcpy(to + destination, from + source, Bytes ? Bytes : nest.runBytes);
  });
}

void writeShard(const Move &move, const Shard &shard, const std::byte *tensor, uint64_t fill,
                std::span<std::byte> out) {
  uint64_t pattern = fillCall(0, 0, move.destination.type, fill).pattern;
  for (size_t at = 0; at < out.size(); at += sizeof pattern)
    std::memcpy(&out[at], &pattern, sizeof pattern);
  for (const Nest &nest : contentsOf(move, shard).nests) {
    // A panel's rows are 32 bytes long, and a copy of a known size needs no call.
    auto *copy = nest.runBytes == 32  ? copyRuns<32>
                 : nest.runBytes == 4 ? copyRuns<4>
                 : nest.runBytes == 2 ? copyRuns<2>
                                      : copyRuns<0>;
    copy(nest, tensor, out.data());
  }
}

} // namespace tilec
