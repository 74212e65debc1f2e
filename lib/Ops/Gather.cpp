// table [N,W], i32 indices [M], each inside the table → [M,W].

#include "Common/Parts.h"

namespace tilec::ops {
namespace {

void verifyGather(const Task &task) {
  int64_t width = shapeOf(task, 0, 2)[1], count = shapeOf(task, 1, 1)[0];
  const TensorType &table = task.operands[0];
  expectSignature(task, {table, {I32, {count}}}, {table.element, {count, width}});
}

std::vector<Tensor> evaluateGather(const Task &task, Operands operands) {
  Matrices table(operands[0]);
  Tensor indices = allocate(task.operands[1]), result = allocate(task.results[0]);
  if (table.rows == 0 && result.elements() > 0)
    fail("cannot look up {} rows in an empty table", indices.elements());
  writeView(operands[1], indices.data.get());
  Block from = table[0], to = rowsOf(result, table.width);
  forEachPiece(indices.elements(), table.width, [&](int64_t first, int64_t count) {
    for (int64_t row = first; row < first + count; ++row) {
      int64_t index = std::min<int64_t>(indices.as<int32_t>()[row], table.rows - 1);
      copyBlock(from.at(std::max<int64_t>(index, 0), 0), to.at(row, 0), 1, table.width);
    }
  });
  return {result};
}

/// A table that a product also reads lies in panels.
std::vector<Choice> gatherForms(const Task &) { return {{}, {.panelAxis = 1, .panel = 16}}; }

Rule gatherRule(const Task &task, const Choice &form) {
  enum : int64_t { Rows, Columns, Inner };
  Rule rule = indexingRule(task, form);
  rule.axes[Rows].split = Split::Coarsely;
  rule.axes.push_back({"inner", task.operands[0].shape[0], Split::ToFill});
  rule.allowsChunks = !form.panel;
  Rule::Access table = rule.results[0];
  table.axes[0] = Inner;
  std::ranges::replace(table.order, Rows, Inner);
  rule.operands = {table, {I32, {Rows}, {Rows}}};
  return rule;
}

/// A tile gives zeros for the rows that it does not hold.
Task unionOfParts(const Task &task, int64_t parts) {
  Task finisher = sumOfParts(task, parts);
  finisher.disjoint = true;
  return finisher;
}

void lowerGather(Site &site) {
  const Slot &table = site.operands[0];
  const AxisLayout &rows = table.layout.axes[0];
  bool split = site.results[0].rank() == 3;
  Slot out = split ? site.results[0].at(0) : site.results[0];
  int64_t panel = out.layout.axes[1].panel;
  auto gatherInto = [&](const Slot &found, Counter firstRow) {
    Call call{.kernel = Kernel::Gather,
              .rows = out.block(0),
              .inner = rows.block,
              .bytes = roundUp((panel ? panel : out.block(1)) * sizeOf(out.layout.type), 4),
              .counters = {std::move(firstRow)},
              .reads = {table.operand({table.storage.strides[0]}), site.operands[1].operand()},
              .writes = {found.operand({found.storage.strides[0]})}};
    if (panel) {
      call.times = {out.block(1) / panel};
      call.reads[0].times = {table.storage.panelStrides[1]};
      call.reads[1].times = {0};
      call.writes[0].times = {found.storage.panelStrides[1]};
    }
    site.add(std::move(call), split ? Shape{rows.block, 0, 0} : Shape{});
  };
  if (rows.chunks == 1)
    return gatherInto(out, {});

  Slot pair = site.scratch(Layout::whole(out.layout.type, {2, out.block(0), out.block(1)}));
  site.program.before.push_back({fillCall(out, 0)});
  site.add(copyCall(out, pair.at(0), site.target));
  gatherInto(pair.at(1), {0, {rows.period}});
  site.add(reducePartsCall(pair, out, Combine::Sum, /*asIntegers=*/true));
}

} // namespace

const OpDefinition gather = {
    .verify = verifyGather,
    .evaluate = evaluateGather,
    .narrowing = narrows<Narrowing::WithOperands>,
    .multiplyAdds = noMultiplyAdds,
    .forms = gatherForms,
    .rule = gatherRule,
    .finisher = unionOfParts,
    .aliasing = neverInPlace,
    .padding = anyPadding,
    .broadcastsFrom = storesBroadcasts,
    .lower = lowerGather,
    .cost = costOfCalls,
};

} // namespace tilec::ops
