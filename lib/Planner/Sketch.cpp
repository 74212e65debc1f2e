#include "Choices.h"
#include "tilec/Target/Timing.h"

#include <algorithm>

namespace tilec {

namespace {

/// What merging attention's parts takes for each byte of values: a weighted sum, and its weights.
constexpr double mergeCyclesPerByte = 0.6;
/// Each link carries about a third of the partial results that cross chips.
constexpr double partialsOnALink = 1.0 / 3;

constexpr int64_t smallestPiece = 96;

int64_t shardBytes(const Rule::Access &access, const Choice &choice) {
  int64_t bytes = sizeOf(access.type);
  for (int64_t axis : access.axes)
    bytes *= axis < 0 ? 1 : choice.blocks[axis];
  return roundUp(bytes, 8);
}

/// The share of a tensor that its busiest link carries, if each shard is needed along `axis`.
double linkShare(int64_t axis, const Shape &grid, const Choice &choice, const Target &target) {
  int64_t span = 1;
  for (size_t i = choice.gridOrder.size(); i-- > 0;) {
    span *= grid[choice.gridOrder[i]];
    if (choice.gridOrder[i] == axis)
      break;
  }
  if (grid[axis] == 1 || product(grid) <= target.tiles)
    return 0;
  double chips = double(span) * double(target.chips) / double(product(grid));
  // Replicas on one chip cross a link only where the grid straddles two.
  return chips <= 1 ? chips / double(2 * target.chips) / 4
                    : std::min(0.5, (chips - 1) / double(target.chips));
}

} // namespace

int64_t chipAxisOf(const Shape &grid, const Choice &choice, const Target &target) {
  if (product(grid) <= target.tiles)
    return -1;
  int64_t parts = 1;
  // An axis of a few parts leaves the choice to the next.
  return *std::ranges::find_if(choice.gridOrder, [&](int64_t axis) {
    parts *= grid[axis];
    return parts * parts > target.chips || parts == product(grid);
  });
}

Sketch sketch(const Signature &signature, const Rule &rule, const Choice &choice,
              const Budget &budget, const Target &target) {
  const Task &task = signature.task;
  Shape grid = gridOf(rule, choice);
  auto busy = std::find_if(choice.gridOrder.rbegin(), choice.gridOrder.rend(),
                           [&](int64_t axis) { return grid[axis] > 1; });
  int64_t pairedAxis =
      busy != choice.gridOrder.rend() && (choice.paired || grid[*busy] % 2 == 0) ? *busy : -1;
  double chunks = double(choice.chunks) * shareOfChunks(rule, choice);
  double cyclesPerByte = 0.25 / target.exchangeScale;
  double linkRate = double(target.linkBytesPerCycle);

  KernelCost kernels = definitionOf(task).cost(task, rule, choice, target);
  Sketch total{chunks * double(kernels.cycles + timing::exchange(0)), kernels.scratchBytes};
  for (size_t i = 0; i < rule.operands.size(); ++i) {
    const Rule::Access &access = rule.operands[i];
    auto uses = [&](int64_t axis) { return std::ranges::count(access.axes, axis) > 0; };
    int64_t bytes = shardBytes(access, choice), shards = 1;
    double share = 0, passes = uses(rule.inner) ? chunks : 1;
    for (int64_t axis = 0; axis < std::ssize(grid); ++axis) {
      shards *= uses(axis) ? grid[axis] : 1;
      if (!uses(axis) && target.chips > 1)
        share = std::max(share, linkShare(axis, grid, choice, target));
    }
    double whole = double(bytes * shards) * passes, spread = whole / double(target.totalTiles());
    double cycles =
        passes * double(bytes) * cyclesPerByte / (pairedAxis >= 0 && !uses(pairedAxis) ? 2 : 1);
    if (!budget.isWeight[i] || !budget.weightsPerChip)
      cycles = std::max(cycles, whole * share / linkRate);
    if (budget.isWeight[i]) {
      double pinned = double(bytes) * budget.residentPrice;
      cycles += spread * budget.residentPrice;
      cycles = choice.chunks == 1 ? std::min(cycles, pinned) : cycles;
    }
    total.cycles += cycles;
    total.bytes += bytes;
    // Its stage holds every chunk, each of which is cut only so finely.
    if (passes > 1 && !budget.isWeight[i])
      total.bytes += choice.chunks * std::max(ceilDiv(bytes * shards, target.totalTiles()),
                                              std::min(bytes, smallestPiece));
  }

  int64_t resultBytes = shardBytes(rule.results[0], choice);
  total.bytes += resultBytes;
  // A part that lies astride two chips has some of its data on the wrong one.
  if (int64_t axis = chipAxisOf(grid, choice, target); axis >= 0) {
    int64_t parts = 1;
    for (size_t i = 0; i == 0 || choice.gridOrder[i - 1] != axis; ++i)
      parts *= grid[choice.gridOrder[i]];
    if (parts % target.chips)
      total.cycles += double(resultBytes * product(grid)) / double(2 * parts) / linkRate;
  }
  total.cycles += rule.alwaysPartial ? mergeCyclesPerByte * double(resultBytes) : 0;
  if (int64_t parts = rule.inner < 0 ? 1 : grid[rule.inner]; parts > 1) {
    // Each tile receives a share of every part, and adds those up.
    int64_t share = roundUp(ceilDiv(resultBytes, parts), 8);
    total.cycles += double(timing::exchange(parts * timing::transferLength(target, share, false)) +
                           timing::reduceParts(parts, share));
    total.bytes = std::max(total.bytes, 2 * resultBytes);
    if (target.chips > 1)
      total.cycles += double(resultBytes * product(grid)) *
                      linkShare(rule.inner, grid, choice, target) * partialsOnALink / linkRate;
  }
  return total;
}

} // namespace tilec
