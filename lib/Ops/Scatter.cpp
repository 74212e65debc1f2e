// target [N,W], i32 indices [M], updates [M,W] → [N,W], by `program` in ascending m.

#include "Common/Parts.h"
#include "tilec/Evaluator/HostLoop.h"
#include "tilec/Support/Numbers.h"

#include <bit>
#include <cstring>

namespace tilec::ops {
namespace {

void verifyScatter(const Task &task) {
  int64_t width = shapeOf(task, 0, 2)[1], count = shapeOf(task, 1, 1)[0];
  const TensorType &target = task.operands[0];
  expectSignature(task, {target, {I32, {count}}, {target.element, {count, width}}}, target);
  verifyProgram(task, {target, target});
}

/// Makes the program address its second input and its result by a third input.
ScalarProgram indexedByThirdInput(ScalarProgram program) {
  for (Instruction &instruction : program.instructions) {
    for (int32_t &arg : instruction.args)
      arg += arg >= 0;
    if (instruction.opcode == Opcode::Input && instruction.immediate == 1)
      instruction.args[0] = 0;
  }
  program.instructions.insert(program.instructions.begin(),
                              {.opcode = Opcode::Input, .type = I32, .immediate = 2});
  ++program.results[0];
  program.storePosition = 0;
  return program;
}

std::vector<Tensor> evaluateScatter(const Task &task, Operands operands) {
  // Updates that miss the target land in a spare row behind it.
  const TensorType &type = task.results[0];
  int64_t rows = type.shape[0];
  Strided target = Strided::dense(allocateLonger(type));
  int64_t rowBytes = target.strides[0];
  writeView(operands[0], target.data);
  std::memset(target.data + rows * rowBytes, 0, rowBytes);
  target.strides = {target.strides[1], 0};

  Tensor indices = allocate(task.operands[1]);
  writeView(operands[1], indices.data.get());
  for (int32_t &index : std::span(indices.as<int32_t>(), indices.elements()))
    if (index < 0)
      index = static_cast<int32_t>(rows);

  HostLoop loop(indexedByThirdInput(task.program), rotated(task.operands[2].shape), 1);
  auto addressByRow = [&](Operand &operand) {
    operand.positions = rows + 1;
    operand.positionStride = rowBytes;
  };
  loop.read(rotated(Strided::of(operands[2])));
  addressByRow(loop.read(target));
  loop.read({indices, indices.data.get(), {0, sizeOf(indices.type)}});
  addressByRow(loop.write(target));
  loop.run();
  return {Tensor{type.element, type.shape, target.storage.data}};
}

/// Overwriting rounds nothing. A sum of many updates would.
Narrowing narrowsIfOverwriting(const Task &task) {
  return overwrites(task) ? Narrowing::WithTarget : Narrowing::AsWritten;
}

/// A cache of keys lies in panels of columns, and one of values in panels of rows.
std::vector<Choice> scatterForms(const Task &) {
  return {{}, {.panelAxis = 0, .panel = 16}, {.panelAxis = 1, .panel = 16}};
}

Rule scatterRule(const Task &task, const Choice &form) {
  enum : int64_t { Rows, Columns, Inner };
  Rule rule = indexingRule(task, form);
  rule.axes.push_back({"inner", task.operands[1].shape[0], Split::Never});
  rule.operands = {rule.results[0],
                   {I32, {Inner}, {Inner}},
                   {task.results[0].element, {Inner, Columns}, {Inner, Columns}}};
  return rule;
}

Aliasing updatesTarget(const Task &, size_t operand) {
  return operand == 0 ? Aliasing::Must : Aliasing::Never;
}

/// An index outside the target is skipped.
std::optional<uint64_t> skippedIndices(const Task &, size_t operand) {
  return operand == 1 ? std::optional(encodeInteger(I32, -1)) : std::nullopt;
}

void lowerScatter(Site &site) {
  const Slot &indices = site.operands[1], &updates = site.operands[2], &out = site.results[0];
  ScalarType type = out.layout.type;

  int64_t rowPanel = out.layout.axes[0].panel, columnPanel = out.layout.axes[1].panel;
  int64_t width = columnPanel ? columnPanel : out.block(1), size = sizeOf(type);
  Operand rows = out.operand({0, out.storage.panelStrides[1], out.storage.strides[1], 0});
  rows.positions = out.block(0);
  rows.positionStride = out.storage.strides[0];

  // Loop 0 runs once, and its counter is the first row that the tile owns.
  ScalarBuilder b;
  Id row = b.apply(Opcode::Sub, b.input(0, I32), b.index(0, I32)), position = row;
  if (rowPanel && out.block(0) > rowPanel) {
    int64_t toNextPanel = out.storage.panelStrides[0] / size - rowPanel;
    Id panel = b.apply(Opcode::Shr, row, b.integer(I32, std::countr_zero(uint64_t(rowPanel))));
    position = b.apply(Opcode::Add, row, b.apply(Opcode::Mul, panel, b.integer(I32, toNextPanel)));
    rows.positions += (out.block(0) / rowPanel - 1) * toNextPanel;
  }
  Id old = b.add({Opcode::Input, type, {position, -1, -1}, 2});
  Id updated = b.splice(site.task.program, std::array{b.input(1, type), old})[0];
  Id owned = b.compare(Less | AsUnsigned, row, b.integer(I32, out.block(0)));
  site.add({.kernel = Kernel::Loop,
            .extents = {1, out.block(1) / width, width, indices.block(0)},
            .serialLoops = 1,
            .program = b.finish({b.select(owned, updated, old)}, position),
            .counters = {Counter{}},
            .reads = {indices.operand({0, 0, 0, 4}),
                      updates.operand({0, width * size, size, updates.storage.strides[0]}), rows},
            .writes = {rows}},
           {out.block(0), 0});
}

} // namespace

const OpDefinition scatter = {
    .verify = verifyScatter,
    .evaluate = evaluateScatter,
    .narrowing = narrowsIfOverwriting,
    .multiplyAdds = noMultiplyAdds,
    .forms = scatterForms,
    .rule = scatterRule,
    .finisher = leavesNoParts,
    .aliasing = updatesTarget,
    .padding = skippedIndices,
    .broadcastsFrom = storesBroadcasts,
    .lower = lowerScatter,
    .cost = costOfCalls,
};

} // namespace tilec::ops
