#include "Site.h"

#include <algorithm>

namespace tilec {

ShardLoops::ShardLoops(const Slot &reference) {
  const Layout &layout = reference.layout;
  for (auto entry = layout.order.begin(); entry != layout.order.end(); ++entry) {
    const AxisLayout &axis = layout.axes[*entry];
    bool acrossPanels = std::find(entry + 1, layout.order.end(), *entry) != layout.order.end();
    factors.push_back({size_t(*entry), acrossPanels ? axis.panel : 1});
    counts.push_back(acrossPanels ? axis.block / axis.panel : axis.panel ? axis.panel : axis.block);
  }
}

Operand ShardLoops::operandFor(const Slot &slot) const {
  Operand operand = slot.operand();
  for (auto [axis, unit] : factors) {
    if (axis >= slot.rank())
      operand.strides.push_back(0);
    else if (unit > 1 && slot.layout.axes[axis].panel)
      operand.strides.push_back(slot.storage.panelStrides[axis]);
    else
      operand.strides.push_back(slot.storage.strides[axis] * unit);
  }
  return operand;
}

/// The same nest in as few loops as possible, at least one.
ShardLoops ShardLoops::merged() const {
  ShardLoops nest = *this;
  std::vector<Operand *> operands;
  int64_t widest = 1;
  for (std::vector<Operand> *side : {&nest.reads, &nest.writes})
    for (Operand &operand : *side) {
      operands.push_back(&operand);
      widest = std::max(widest, sizeOf(operand.type));
    }
  if (counts.empty()) {
    nest.counts = {1};
    for (Operand *operand : operands)
      operand->strides = {sizeOf(operand->type)};
  }
  // Rows are padded, and computing the padding too lets them join up.
  nest.counts.back() = roundUp(nest.counts.back(), 8 / widest);

  for (size_t outer = nest.counts.size() - 1; outer-- > 0;) {
    auto continues = [&](const Operand *operand) {
      return operand->strides[outer] == operand->strides[outer + 1] * nest.counts[outer + 1];
    };
    if (nest.counts[outer] > 1 && !std::ranges::all_of(operands, continues))
      continue;
    nest.counts[outer + 1] *= nest.counts[outer];
    nest.counts.erase(nest.counts.begin() + ptrdiff_t(outer));
    for (Operand *operand : operands)
      operand->strides.erase(operand->strides.begin() + ptrdiff_t(outer));
  }
  return nest;
}

std::vector<Call> ShardLoops::rowCalls(Kernel kernel) const {
  ShardLoops nest = merged();
  size_t inner = nest.counts.size() - 1;
  std::vector<Call> calls;
  for (size_t rows = 0; rows < std::max<size_t>(inner, 1); ++rows) {
    Call call{.kernel = kernel, .rows = inner ? nest.counts[rows] : 1, .width = nest.counts[inner]};
    for (size_t loop = 0; loop < inner; ++loop)
      if (loop != rows)
        call.times.push_back(nest.counts[loop]);

    bool legal = true;
    auto place = [&](Operand operand) {
      int64_t step = operand.strides[inner], pitch = inner ? operand.strides[rows] : 0;
      int64_t bits = operand.address | (step ? pitch : 0);
      for (size_t loop = 0; loop < inner; ++loop)
        if (loop != rows)
          bits |= operand.times.emplace_back(operand.strides[loop]);
      legal &= bits % 8 == 0 && (step == 0 || step == sizeOf(operand.type));
      operand.strides = {pitch, step};
      return operand;
    };
    std::ranges::transform(nest.reads, std::back_inserter(call.reads), place);
    std::ranges::transform(nest.writes, std::back_inserter(call.writes), place);
    if (legal)
      calls.push_back(std::move(call));
  }
  return calls;
}

Call ShardLoops::loop(const ScalarProgram &program) const {
  return {.kernel = Kernel::Loop,
          .extents = counts,
          .program = program,
          .reads = reads,
          .writes = writes};
}

Call ShardLoops::map(const ScalarProgram &program, const Target &target) const {
  std::vector<Call> calls = rowCalls(Kernel::Map);
  for (Call &call : calls)
    call.program = program;
  if (!counts.empty())
    calls.push_back(loop(program));
  return cheapest(std::move(calls), target);
}

} // namespace tilec
