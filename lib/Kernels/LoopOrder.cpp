#include "LoopOrder.h"

#include <algorithm>

namespace tilec {

std::vector<Loop> loopsOf(const Call &call) {
  Shape extents = call.kernel == Kernel::Map ? Shape{call.rows, call.width} : call.extents;
  std::vector<Loop> loops(extents.size());
  for (size_t i = 0; i < loops.size(); ++i) {
    loops[i].extent = extents[i];
    for (const auto *operands : {&call.reads, &call.writes})
      for (const Operand &operand : *operands)
        loops[i].strides.push_back(operand.strides[i]);
  }

  size_t operands = call.reads.size() + call.writes.size();
  for (const Instruction &instruction : call.program.instructions) {
    if (instruction.opcode != Opcode::Index)
      continue;
    for (Loop &loop : loops)
      loop.strides.resize(operands + loops.size());
    loops[instruction.immediate].strides[operands + instruction.immediate] = 1;
  }
  return loops;
}

static bool continues(const Loop &outer, const Loop &inner) {
  return std::ranges::equal(outer.strides, inner.strides,
                            [&](int64_t a, int64_t b) { return a == b * inner.extent; });
}

static std::vector<Loop> merge(std::span<const Loop> loops) {
  std::vector<Loop> merged;
  for (const Loop &loop : loops) {
    if (loop.extent == 1)
      continue;
    if (!merged.empty() && continues(merged.back(), loop))
      merged.back() = {merged.back().extent * loop.extent, loop.strides};
    else
      merged.push_back(loop);
  }
  return merged;
}

LoopOrder orderLoops(std::span<const Loop> loops, size_t parallel, size_t strides, int64_t points) {
  LoopOrder order{.outer = merge(loops.first(parallel)),
                  .rows = {1, Shape(strides)},
                  .columns = {1, Shape(strides)},
                  .serial = merge(loops.subspan(parallel))};
  if (!order.outer.empty()) {
    order.columns = order.outer.back();
    order.outer.pop_back();
  }
  if (!order.outer.empty()) {
    // The innermost loop that fills a block is the kindest to the cache.
    int64_t wanted = ceilDiv(points, std::max<int64_t>(order.columns.extent, 1));
    auto rows = std::max_element(order.outer.rbegin(), order.outer.rend(),
                                 [&](const Loop &a, const Loop &b) {
                                   return std::min(a.extent, wanted) < std::min(b.extent, wanted);
                                 });
    order.rows = *rows;
    order.outer.erase(std::next(rows).base());
  }
  order.blockColumns = std::clamp<int64_t>(order.columns.extent, 1, points);
  order.blockRows = std::clamp<int64_t>(order.rows.extent, 1, points / order.blockColumns);
  return order;
}

} // namespace tilec
