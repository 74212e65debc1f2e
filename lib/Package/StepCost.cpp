#include "UntimedLoads.h"
#include "tilec/Package/Cost.h"
#include "tilec/Target/Ring.h"
#include "tilec/Target/Timing.h"
#include "tilec/Timetable/Problem.h"

#include <algorithm>
#include <map>
#include <utility>

namespace tilec {
namespace {

/// Sets the step's busy tiles, busiest tile and balance. Returns the busiest tile's work.
int64_t summarise(std::span<const int64_t> workByTile, StepCost &cost) {
  int64_t most = 0;
  double total = 0;
  for (int32_t tile = 0; tile < std::ssize(workByTile); ++tile) {
    int64_t work = workByTile[tile];
    cost.busyTiles += work > 0;
    total += static_cast<double>(work);
    if (work > most) {
      most = work;
      cost.busiestTile = tile;
    }
  }
  if (most > 0)
    cost.balance = total / static_cast<double>(cost.busyTiles) / static_cast<double>(most);
  return most;
}

/// Deals the step's cycles out in proportion to the bytes, so that they sum exactly.
void shareByBytes(const std::map<int32_t, int64_t> &bytesByOrigin, CostKind kind, StepCost &cost) {
  int64_t bytesSoFar = 0, dealt = 0;
  for (auto [origin, bytes] : bytesByOrigin) {
    if (bytes == 0)
      continue;
    bytesSoFar += bytes;
    auto due = static_cast<int64_t>(__int128{cost.cycles} * bytesSoFar / cost.receivedBytes);
    cost.shares.push_back({origin, kind, due - dealt});
    dealt = due;
  }
  if (dealt < cost.cycles)
    cost.shares.push_back({-1, kind, cost.cycles - dealt});
}

StepCost computeCost(const Target &target, const ComputeStep &step) {
  StepCost cost;
  Shape work(target.totalTiles()), callCycles;
  for (const auto &[tiles, call, origin] : step.calls) {
    callCycles.push_back(timing::call(target, call));
    for (int32_t tile : tiles)
      work[tile] = checkedAdd(work[tile], callCycles.back());
    if (call.kernel == Kernel::Gemm) {
      const int64_t factors[] = {call.rows, call.inner, call.width, product(call.times),
                                 std::ssize(tiles)};
      cost.multiplyAdds = checkedAdd(cost.multiplyAdds, product(factors));
    }
  }
  cost.cycles = summarise(work, cost);

  // Of equally busy tiles, the first to be named is the one whose calls are reported.
  for (const TileCall &tileCall : step.calls) {
    auto found = std::ranges::find(tileCall.tiles, cost.cycles, [&](int32_t t) { return work[t]; });
    if (found != tileCall.tiles.end()) {
      cost.busiestTile = *found;
      break;
    }
  }
  std::map<std::pair<int32_t, Kernel>, int64_t> shares;
  for (size_t index = 0; index < step.calls.size(); ++index)
    if (const TileCall &one = step.calls[index];
        std::ranges::binary_search(one.tiles, cost.busiestTile))
      shares[{one.origin, one.call.kernel}] += callCycles[index];
  for (auto [key, cycles] : shares)
    cost.shares.push_back({key.first, static_cast<CostKind>(key.second), cycles});
  return cost;
}

/// The bytes that one phase puts on each link of the ring, in each direction.
class LinkLoads {
public:
  explicit LinkLoads(const Target &target)
      : target(target), upward(target.chips), downward(target.chips) {}

  void add(const Delivery &delivery) {
    receivers.clear();
    for (auto tile = delivery.tiles.begin(); tile != delivery.tiles.end();) {
      receivers.push_back(*tile / target.tiles);
      tile = std::lower_bound(tile, delivery.tiles.end(), (receivers.back() + 1) * target.tiles);
    }
    int64_t home = 0, bytes = 0;
    for (const Transfer &transfer : delivery.transfers) {
      if (int64_t chip = transfer.sender / target.tiles; chip != home)
        send(std::exchange(home, chip), std::exchange(bytes, 0));
      bytes += transfer.bytes;
    }
    send(home, bytes);
  }

  int64_t cycles() const {
    int64_t bytes = std::max(std::ranges::max(upward), std::ranges::max(downward));
    return mostHops == 0 ? 0 : timing::link(target, bytes, mostHops);
  }

private:
  /// From the chip `home` to all of `receivers`. A multicast crosses each link once.
  void send(int64_t home, int64_t bytes) {
    if (bytes == 0)
      return;
    int64_t chips = target.chips;
    auto [up, down] = ringReach(home, receivers, chips);
    for (int64_t hop = 0; hop < up; ++hop)
      upward[(home + hop) % chips] += bytes;
    for (int64_t hop = 0; hop < down; ++hop)
      downward[(home - hop + chips) % chips] += bytes;
    mostHops = std::max({mostHops, up, down});
  }

  const Target &target;
  Shape upward, downward;
  /// The chips that the current delivery reaches.
  Shape receivers;
  int64_t mostHops = 0;
};

/// The phase's time on the chips. Sets its load, makespan and balance.
int64_t cyclesOnChips(const Target &target, const ExchangeStep &step, StepCost &cost) {
  if (!step.hasTimetable()) {
    cost.load = summarise(untimedLoadsByTile(target, step), cost);
    return timing::untimedExchange(cost.load);
  }
  timetable::Problem problem = {target, step.groups};
  Shape loads;
  for (const timetable::SideLoads &sides : timetable::loadsByTile(problem))
    loads.push_back(sides.larger());
  cost.load = summarise(loads, cost);
  cost.makespan = timetable::makespanOf(problem);
  return timing::exchange(cost.makespan);
}

StepCost exchangeCost(const Target &target, const ExchangeStep &step) {
  StepCost cost;
  std::map<int32_t, int64_t> bytesByOrigin;
  for (const TransferGroup &group : step.groups) {
    int64_t received = 0;
    for (const Transfer &transfer : group.transfers) {
      cost.bytes += transfer.bytes;
      received += transfer.bytes * std::ssize(group.receiversOf(transfer));
    }
    cost.transfers += std::ssize(group.transfers);
    cost.receivedBytes += received;
    bytesByOrigin[group.origin] += received;
  }
  cost.linkCycles = linkCyclesOf(target, step);
  cost.cycles = std::max(cyclesOnChips(target, step, cost), cost.linkCycles);
  shareByBytes(bytesByOrigin, CostKind::Exchange, cost);
  return cost;
}

StepCost hostCost(const Target &target, const HostStep &step) {
  StepCost cost;
  Shape byTile(target.totalTiles()), byChip(target.chips);
  std::map<int32_t, int64_t> bytesByOrigin;
  for (const HostGroup &group : step.groups) {
    int64_t bytes = 0;
    for (const HostRun &run : group.runs) {
      byTile[run.tile] += run.bytes;
      byChip[run.tile / target.tiles] += run.bytes;
      bytes += run.bytes;
    }
    bytesByOrigin[group.origin] += bytes;
    cost.bytes += bytes;
  }
  cost.receivedBytes = cost.bytes;
  cost.cycles = timing::host(target, std::ranges::max(byChip), summarise(byTile, cost));
  if (!isPort(step.purpose))
    shareByBytes(bytesByOrigin,
                 step.purpose == Purpose::Stream ? CostKind::Stream : CostKind::Spill, cost);
  return cost;
}

} // namespace

int64_t linkCyclesOf(const Target &target, const ExchangeStep &phase) {
  if (target.chips == 1)
    return 0;
  LinkLoads links(target);
  for (const Delivery &delivery : Deliveries(phase))
    links.add(delivery);
  return links.cycles();
}

StepCost costOf(const Target &target, const Step &step) {
  return std::visit(
      Overloaded{[&](const ComputeStep &compute) { return computeCost(target, compute); },
                 [&](const ExchangeStep &exchange) { return exchangeCost(target, exchange); },
                 [&](const HostStep &host) { return hostCost(target, host); },
                 [](const auto &) { return StepCost{}; }},
      step);
}

} // namespace tilec
