#include "tilec/Layout/MoveCost.h"

#include "Delivery.h"
#include "tilec/Layout/LocalCopy.h"

#include "Links.h"
#include "tilec/Target/Timing.h"

#include <algorithm>
#include <cmath>

namespace tilec {

namespace {

/// What a move adds to its phase's timetable besides its load: the wait for its first word, or for
/// the receivers that the move before it reached last.
constexpr int64_t moveLatency = 70;

MoveCost costOfReceiving(const Move &move, const Shard &shard, const Target &target) {
  ShardDelivery delivery = planDelivery(move, shard, target);
  MoveCost cost{.landingBytes = delivery.landingBytes, .free = delivery.inPlace};
  auto addCall = [&](int64_t cycles) {
    cost.copyCycles += cycles;
    ++cost.calls;
  };
  for (ByteRange range : delivery.padding)
    addCall(timing::fill(range.end - range.begin));
  for (const Nest &nest : delivery.localCopies)
    addCall(copyCycles(nest));
  for (const Nest &nest : delivery.overrun)
    addCall(timing::call(target, fillCall(nest, move.destination.type, 0)));

  auto [firstChip, lastChip] = chipsOf(move.destination, shard, target);
  bool pairs = firstChip == lastChip && move.destination.fillsPairs(target);
  for (const auto &[transfers, unpack] : delivery.shipments) {
    bool paired = pairs && transfers.isAligned(8);
    cost.load += transfers.runs() * timing::transferLength(target, transfers.runBytes, paired);
    cost.ends += transfers.runs() * ceilDiv(transfers.runBytes, longestRun(move, target));
    for (const Nest &nest : unpack)
      addCall(copyCycles(nest));
  }
  return cost;
}

MoveCost dearerOf(const MoveCost &a, const MoveCost &b) {
  return {std::max(a.load, b.load),
          0,
          std::max(a.copyCycles, b.copyCycles),
          std::max(a.ends, b.ends),
          std::max(a.calls, b.calls),
          std::max(a.landingBytes, b.landingBytes),
          a.free && b.free};
}

Shard lastAlong(const Layout &layout, Shard shard, size_t axis) {
  const AxisLayout &cut = layout.axes[axis];
  shard.point += (cut.parts() - 1 - shard.parts[axis]) * cut.pointStride;
  shard.parts[axis] = cut.parts() - 1;
  return shard;
}

/// Some from all over the grid, and some from each of its edges.
std::vector<Shard> variedShards(const Move &move) {
  constexpr int64_t inside = 24, onAnEdge = 4;
  const Layout &to = move.destination;
  std::vector<Shard> shards = sampleShards(to, inside);
  for (size_t axis = 0; axis < to.axes.size() && to.shardCount() > inside; ++axis)
    for (int64_t i = 0; i < onAnEdge && to.axes[axis].parts() > 1; ++i)
      shards.push_back(lastAlong(to, shards[i * inside / onAnEdge], axis));
  return shards;
}

/// How many receivers' worth of data the busiest sender sends.
double fanOut(const Move &move) {
  double ratio = 1;
  Shape extents = move.view.extents(), shape = move.view.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const AxisLayout &cut = move.destination.axes[axis];
    ratio *= std::max(1.0, double(shape[axis]) / double(cut.block * cut.chunks));
  }
  for (size_t axis = 0; axis < move.source.axes.size(); ++axis) {
    const AxisLayout &cut = move.source.axes[axis];
    auto [low, high] = move.view.source[axis].range(extents);
    int64_t touched = std::min(high - low + 1, cut.extent);
    ratio /= std::max(1.0, double(touched) / double(cut.block * cut.chunks));
  }
  return std::min(ratio / double(move.view.broadcastFactor()),
                  double(move.destination.shardCount()));
}

int64_t linkCycles(const Move &move, const Target &target) {
  constexpr int64_t sendersSampled = 6;
  LinkLoads links(target);
  std::vector<Shard> shards =
      sampleShards(move.destination, std::max<int64_t>(10, 3 * target.chips));
  double weight = double(move.destination.shardCount()) / double(shards.size());
  for (const Shard &shard : shards) {
    auto [first, last] = chipsOf(move.destination, shard, target);
    for (const Nest &nest : contentsOf(move, shard).nests) {
      int64_t low = nest.point, high = nest.point;
      for (const CopyLoop &loop : nest.loops)
        (loop.point < 0 ? low : high) += loop.point * (loop.count - 1);
      int64_t samples = high - low < target.tiles / 8 ? 1 : sendersSampled;
      double bytes = weight * double(nest.runs() * nest.runBytes) / double(samples);
      for (int64_t i = 0; i < samples; ++i) {
        int64_t point = low + (high - low) * (2 * i + 1) / (2 * samples);
        links.add(move.source.tileOf(point, target) / target.tiles, first, last, bytes);
      }
    }
  }
  return links.cycles();
}

} // namespace

int64_t MoveCost::cycles() const {
  int64_t makespan = load == 0 ? 0 : moveLatency + (scatters ? withScatterIdling(load) : load);
  return copyCycles + std::max(makespan, linkCycles);
}

MoveCost estimate(const Move &move, const Target &target, bool isThorough) {
  const Layout &to = move.destination;
  Shard shard = typicalShard(move);
  MoveCost cost = costOfReceiving(move, shard, target);
  // The last shard has the padding.
  if (to.isPadded() || !move.view.guards.empty() || cost.load == 0) {
    cost = dearerOf(cost, costOfReceiving(move, to.shard(to.shardCount() - 1), target));
  }
  // Where rows do not end on a word, those that hold their ends may have to copy them.
  if (!to.order.empty() && to.axes[to.order.back()].extent * sizeOf(to.type) % 8)
    cost = dearerOf(cost, costOfReceiving(move, lastAlong(to, shard, to.order.back()), target));
  if (isThorough && !cost.free)
    for (const Shard &other : variedShards(move))
      cost = dearerOf(cost, costOfReceiving(move, other, target));
  if (cost.free)
    return {.free = true};

  // Some tile is bound to need a run of its own, and without an idle one to echo it, all wait for a
  // copy.
  if (cost.load && !cost.copyCycles && to.replicas.empty() && to.points == target.totalTiles())
    cost.copyCycles = 2 * timing::copyStrided(1, 8, 8);

  // A paired transfer keeps the sender's neighbour from sending, so it saves senders nothing.
  double fan = fanOut(move), pairing = to.fillsPairs(target) ? 2 : 1;
  cost.load = std::max(cost.load, int64_t(double(cost.load) * fan * pairing));
  cost.scatters = to.replicas.empty();
  cost.ends += int64_t(std::ceil(double(cost.ends) * fan));
  if (std::max(to.points, move.source.points) > target.tiles)
    cost.linkCycles = linkCycles(move, target);
  return cost;
}

} // namespace tilec
