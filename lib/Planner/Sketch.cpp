#include "Choices.h"
#include "tilec/Target/Timing.h"

#include <algorithm>

namespace tilec {

namespace {

/// An unpaired transfer, with the timetable's overhead.
constexpr double cyclesPerByte = double(timing::exchange(1000) - timing::exchange(0)) / 4000;

int64_t shardBytes(const Rule::Access &access, const Choice &choice) {
  int64_t bytes = sizeOf(access.type);
  for (int64_t axis : access.axes)
    bytes *= axis < 0 ? 1 : choice.blocks[axis];
  return roundUp(bytes, 8);
}

/// One chunk's kernels.
double computeCycles(const Task &task, const Rule &rule, const Choice &choice) {
  const Shape &blocks = choice.blocks;
  ScalarType in = task.operands.empty() ? ScalarType::F32 : task.operands[0].element;
  if (task.kind == TaskKind::Contract) {
    size_t rows = blocks.size() - 3;
    GemmMode mode = gemmMode(in, task.results[0].element);
    return double((rows ? blocks[0] : 1) * timing::gemm(mode, blocks[rows + choice.swap],
                                                        blocks[rows + 2],
                                                        blocks[rows + !choice.swap]));
  }
  if (task.kind == TaskKind::Attention) {
    GemmMode mode = gemmMode(in, in);
    int64_t queries = blocks[1], keys = blocks[4],
            scores = roundUp(queries, 6) * keys * sizeOf(in) / 2;
    int64_t bias = task.operands.size() > 3 ? 32 * keys + 2 * scores : 0;
    int64_t blending = choice.chunks > 1 ? 4000 + queries * (40 + 3 * blocks[3]) : 0;
    return double(blocks[0] * (timing::gemm(mode, queries, blocks[2], keys) + 13 * scores / 4 +
                               bias + timing::gemm(mode, queries, keys, blocks[3]) + blending));
  }
  if (task.kind == TaskKind::Gather)
    return double(blocks[0] * std::max<int64_t>(48, blocks[1] * sizeOf(in) / 2));
  double perPoint = task.kind == TaskKind::Norm || task.kind == TaskKind::Gelu ? 4 : 1;
  return (perPoint + double(task.program.instructions.size()) / 2) * double(product(blocks));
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
  return chips <= 1 ? chips / double(2 * target.chips) / 4
                    : std::min(0.5, (chips - 1) / double(target.chips));
}

} // namespace

Sketch sketch(const Signature &signature, const Rule &rule, const Choice &choice,
              const Circumstances &circumstances, const Target &target) {
  const Task &task = signature.task;
  Shape grid = gridOf(rule, choice);
  auto busy = std::find_if(choice.gridOrder.rbegin(), choice.gridOrder.rend(),
                           [&](int64_t axis) { return grid[axis] > 1; });
  int64_t pairedAxis =
      busy != choice.gridOrder.rend() && (choice.paired || grid[*busy] % 2 == 0) ? *busy : -1;
  auto chunks = double(choice.chunks);
  double linkRate = double(target.linkBytesPerCycle);

  Sketch total{chunks * (computeCycles(task, rule, choice) + timing::exchange(0)), 0};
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
    if (!circumstances.isWeight[i] || !circumstances.weightsPerChip)
      cycles = std::max(cycles, whole * share / linkRate);
    if (circumstances.isWeight[i]) {
      double pinned = double(bytes) * circumstances.residentPrice;
      cycles += spread * circumstances.residentPrice;
      cycles = passes == 1 ? std::min(cycles, pinned) : cycles;
    }
    total.cycles += cycles;
    total.bytes += bytes + (passes > 1 && !circumstances.isWeight[i] ? int64_t(spread) : 0);
  }

  int64_t resultBytes = shardBytes(rule.results[0], choice);
  total.bytes += resultBytes;
  if (task.kind == TaskKind::Attention)
    total.bytes += choice.blocks[0] * choice.blocks[1] * choice.blocks[4] *
                       (task.results[0].element == ScalarType::F32 ? 8 : 2) +
                   (choice.chunks > 1 ? resultBytes : 0);
  if (task.kind == TaskKind::Gather && choice.chunks > 1)
    total.bytes += 2 * resultBytes;

  auto parts = double(rule.inner < 0 ? 1 : grid[rule.inner]);
  double perByte = rule.alwaysPartial ? 0.6 : 0;
  if (parts > 1) {
    perByte += cyclesPerByte + (9 + 2 * parts) / (16 * parts);
    total.cycles += 1200 + 10 * parts;
    total.bytes = std::max(total.bytes, 2 * resultBytes);
    if (target.chips > 1)
      total.cycles += double(resultBytes * product(grid)) *
                      linkShare(rule.inner, grid, choice, target) / 3 / linkRate;
  }
  total.cycles += perByte * double(resultBytes);
  return total;
}

} // namespace tilec
