#include "tilec/Planner/Planner.h"

#include "Search.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Text.h"
#include "tilec/Target/Timing.h"

#include <algorithm>
#include <numeric>

namespace tilec::planner {

namespace {

/// Searches under rising prices. Prices grow geometrically, so by then they have done all they can.
constexpr int mostRounds = 6;
/// Cycles for a byte of a tile, while memory is ample and when it is scarce. Keeping a weight
/// where it is read saves a sixth to a third of a cycle for each of its bytes, which lies between
/// them.
constexpr double ample = 0.02, scarce = 0.4;
/// A price at which no speed is worth a byte.
constexpr double prohibitive = 1e4;
/// Memory is ample while weights take less than this share of it.
constexpr double ampleShare = 1.0 / 6;
/// Each chip has its own copy of the weights if that takes less than this share of its memory.
constexpr double copyShare = 0.75;
/// Blocks smaller than this make no plan at all, whatever the weights need.
constexpr int64_t leastTransientBytes = 32768;
/// When tables or pinned weights first overflow, their price is set to this share of the cycles.
constexpr double tableShare = 0.05, pinnedShare = 0.25;
/// Another search is not worth a smaller share of the cycles.
constexpr double leastShareSaved = 0.01;
/// A first guess at the tables, and what the allocator may lose to gaps.
constexpr int64_t usualTableBytes = 49152, gapBytes = 8192;

int64_t reservedBy(const Estimate &estimate, const Target &target) {
  return target.runtimeBytes + codeBytes(target, estimate.calls) +
         tableBytes(target, estimate.tableEntries);
}

/// Weights grow by about a sixteenth as they are cut into panels and pieces.
int64_t withPadding(int64_t bytes) { return bytes + bytes / 16; }

int64_t dataBytes(int64_t capacity, const Target &target) {
  return capacity - reservedBy({}, target) - usualTableBytes - gapBytes;
}

} // namespace

Planner::Planner(const Problem &problem)
    : problem(problem), search(std::make_unique<Search>(problem)) {}
Planner::~Planner() = default;

int64_t Planner::bytesOf(const Plan &plan) const {
  return reservedBy(plan.estimate, problem.target) + plan.estimate.residentBytes +
         plan.estimate.transientBytes + gapBytes;
}

int64_t Planner::reservedBytesOf(const Plan &plan) const {
  return reservedBy(plan.estimate, problem.target);
}

int64_t Planner::weightBytes() const { return search->weightBytes(); }

double Planner::leastCycles() const {
  const Target &target = problem.target;
  double cycles = 0;
  for (const Node &node : problem.nodes)
    if (int64_t work = node.kind == Node::Kind::Compute ? multiplyAddsOf(node.task) : 0) {
      GemmMode mode = sizeOf(node.task.operands[0].element) == 1 ? GemmMode::F8 : GemmMode::F16;
      // Causal attention may skip half.
      cycles += double(work) * double(problem.iterationsOf(node)) / (node.task.causal ? 2 : 1) /
                timing::peakRate(target, mode) / double(target.totalTiles());
    }
  int64_t streamed = weightBytes() - (target.memoryLimit - target.memoryBase);
  return cycles + (streamed > 0 ? double(timing::host(target, streamed * target.tiles, 0)) : 0);
}

bool Planner::isHopeless() const {
  const Target &target = problem.target;
  return std::ranges::any_of(problem.values, [&](const Value &value) {
    return value.kind != Value::Kind::Constant &&
           product(value.type.shape) / target.totalTiles() * sizeOf(value.type.element) >
               target.memoryLimit - target.memoryBase;
  });
}

bool Planner::needsStreaming() const {
  const Target &target = problem.target;
  return search->weightBytes() >
         target.memoryLimit - target.memoryBase - reservedBy({.tableEntries = 1}, target);
}

Plan Planner::solve(const Policy &policy) {
  Plan plan = search->run(policy);
  const Estimate &estimate = plan.estimate;
  logInfo(
      fmt::format("plan: {} cycles by estimate; a tile has {} transient of {}, {} resident, {} of "
                  "tables; prices {:.2f} and {:.2f}",
                  withCommas(int64_t(estimate.cycles)), humanBytes(estimate.transientBytes),
                  humanBytes(policy.transientBytes), humanBytes(estimate.residentBytes),
                  humanBytes(estimate.tableEntries), policy.residentPrice, policy.tablePrice));
  return plan;
}

int64_t Planner::tableExcessOf(const Plan &plan, const Room &room) const {
  const Target &target = problem.target;
  return target.memoryBase + reservedBytesOf(plan) + room.tableReserve - target.region1Base;
}

// Prices rise in large steps, and the first that makes a plan fit may be far more than it takes.
Plan Planner::relax(Plan fitting, Plan overflowing, const Room &room) {
  constexpr int mostHalvings = 2;
  constexpr double leastGap = 1.03;
  for (int round = 0;
       round < mostHalvings && fitting.estimate.cycles > leastGap * overflowing.estimate.cycles;
       ++round) {
    Policy between = fitting.policy;
    between.residentPrice = std::sqrt(between.residentPrice * overflowing.policy.residentPrice);
    between.tablePrice = std::sqrt(between.tablePrice * overflowing.policy.tablePrice);
    between.transientBytes =
        std::midpoint(between.transientBytes, overflowing.policy.transientBytes);
    Plan plan = solve(between);
    if (bytesOf(plan) > room.capacity || tableExcessOf(plan, room) > 0)
      overflowing = std::move(plan);
    else if (plan.estimate.cycles <= fitting.estimate.cycles)
      fitting = std::move(plan);
    else
      break;
  }
  return fitting;
}

Plan Planner::refine(Policy policy, const Room &room) {
  const Target &target = problem.target;
  std::optional<Plan> best;
  int64_t bestExcess = 0;
  for (int round = 0; round < mostRounds; ++round) {
    Plan plan = solve(policy);
    Estimate estimate = plan.estimate;
    int64_t tableExcess = tableExcessOf(plan, room), excess = bytesOf(plan) - room.capacity;
    if (excess <= 0 && tableExcess <= 0)
      return best ? relax(std::move(plan), std::move(*best), room) : plan;
    bool hasHelped = !best || std::max(excess, tableExcess) < bestExcess;
    if (hasHelped) {
      bestExcess = std::max(excess, tableExcess);
      best = std::move(plan);
    }
    // A step that overruns its budget has no smaller layout, and a smaller budget only misleads.
    // Nor does any price save calls.
    if ((!hasHelped && estimate.transientBytes > policy.transientBytes) ||
        tableExcess > tableBytes(target, estimate.tableEntries))
      break;

    // Tables have a limit of their own.
    if (tableExcess > 0) {
      policy.tablePrice =
          std::max(4 * policy.tablePrice, tableShare * estimate.cycles / double(usualTableBytes));
      if (excess <= tableExcess + usualTableBytes)
        continue;
      excess -= tableExcess;
    }
    // Replicated weights go first, then short transfers and large blocks together.
    int64_t leanest = search->weightBytes() * (policy.weightsPerChip ? target.chips : 1);
    bool pinsMuch =
        policy.residentBytes < 0 && estimate.residentBytes > withPadding(leanest) + excess / 2;
    // No price helps an operation that is too large in any layout.
    if (!pinsMuch && estimate.transientBytes > room.capacity)
      break;
    policy.tablePrice *= tableExcess > 0 ? 1 : pinsMuch ? 1.5 : 2.5;
    // What a pinned weight saves on the links dwarfs what it saves on a chip, so follow the cycles.
    double worth =
        pinsMuch && round ? pinnedShare * estimate.cycles / double(estimate.residentBytes) : 0;
    policy.residentPrice = std::max(policy.residentPrice * (pinsMuch ? 3 + round : 2), worth);
    if (policy.residentBytes > 0 && !pinsMuch && estimate.residentBytes > usualTableBytes)
      policy.residentBytes =
          std::max<int64_t>(0, std::min(policy.residentBytes, estimate.residentBytes) - excess);
    else if (!pinsMuch)
      policy.transientBytes = std::min(policy.transientBytes, estimate.transientBytes) -
                              std::min(excess * (round + 2) / 4, policy.transientBytes / 3);
  }
  return std::move(*best);
}

Plan Planner::fit(bool stream, int64_t reserve, int64_t tableReserve) {
  const Target &target = problem.target;
  Room room{target.memoryLimit - target.memoryBase - reserve, tableReserve};
  int64_t data = dataBytes(room.capacity, target), weights = search->weightBytes();
  if (!stream) {
    Policy policy{.weightsPerChip = !problem.sharesWeights &&
                                    double(weights * target.chips) < copyShare * double(data)};
    int64_t resident = weights * (policy.weightsPerChip ? target.chips : 1);
    policy.transientBytes = std::max<int64_t>(data - withPadding(resident), leastTransientBytes);
    policy.tablePrice = double(resident) < ampleShare * double(data) ? ample : scarce;
    policy.residentPrice = policy.tablePrice / double(problem.chipsInTurn);
    if (!needsStreaming())
      return refine(policy, room);
    policy.residentPrice = policy.tablePrice = prohibitive;
    return solve(policy);
  }

  // Room for blocks is room that weights lose, so try a few ways to share it.
  std::optional<Plan> best;
  auto rank = [&](const Plan &plan) {
    return std::pair(std::max<int64_t>(0, bytesOf(plan) - room.capacity), plan.estimate.cycles);
  };
  // A resident byte keeps a weight's byte off the chip, and against a long run memory is worth
  // more.
  double tablePrice = std::max(scarce, tableShare * leastCycles() / double(usualTableBytes));
  auto hostPrice = double(timing::host(target, target.tiles, 0));
  double residentPrice = std::max(tablePrice, hostPrice);
  auto tryWith = [&](int64_t transient) {
    int64_t resident = (data - transient) * 15 / 16;
    Plan plan = refine({transient, resident, residentPrice, tablePrice, false}, room);
    if (!best || rank(plan) < rank(*best))
      best = std::move(plan);
  };
  tryWith(data);
  int64_t used = best->estimate.transientBytes;
  if (double(data - used) * hostPrice > leastShareSaved * best->estimate.cycles)
    tryWith(used);
  // With little of the model resident anyway, more room for blocks is the better use.
  for (int64_t transient : {data / 2, data / 4})
    if (transient < used && 2 * (data - transient) >= weights)
      tryWith(transient);
  return std::move(*best);
}

} // namespace tilec::planner
