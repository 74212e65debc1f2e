// left [B,R,K], right [B,C,K], and for f8 an i32 [] scale → [B,R,C]. B is optional.

#include "Common/Parts.h"
#include "tilec/Evaluator/HostLoop.h"
#include "tilec/Kernels/Gemm.h"
#include "tilec/Kernels/Rows.h"
#include "tilec/Kernels/Scratch.h"
#include "tilec/Target/Timing.h"

#include <cmath>
#include <cstring>

namespace tilec::ops {
namespace {

using enum Rule::Split;

void verifyContract(const Task &task) {
  size_t rank = firstOperand(task).shape.size() == 3 ? 3 : 2;
  Shape left = shapeOf(task, 0, rank), right = left, result = left;
  result[rank - 1] = right[rank - 2] = shapeOf(task, 1, rank)[rank - 2];
  ScalarType in = task.operands[0].element, other = task.operands[1].element;
  ScalarType out = task.results[0].element;
  require(isF8(in) ? isF8(other) && out == F16
                   : other == in && (in == F16 || in == F32) && (out == in || out == F32),
          "multiplies f8 to f16, f16 to f16 or f32, or f32 to f32");
  Types wanted = {{in, left}, {other, right}};
  if (isF8(in))
    wanted.push_back({I32, {}});
  expect(task.operands, wanted, "operand");
  expect(task.results, {{out, result}}, "result");
}

void verifyExactContract(const Task &task) {
  verifyContract(task);
  require(task.operands[0].element == F16 && task.results[0].element == F32,
          "multiplies f16 to f32");
}

Tensor evaluateIntegerContract(const Task &task, Operands operands) {
  Tensor result = allocate(task.results[0]);
  std::memset(result.data.get(), 0, result.bytes());
  ScalarType type = result.type;
  ScalarProgram program{{{Opcode::Input, type, {-1, -1, -1}, 0},
                         {Opcode::Input, type, {-1, -1, -1}, 1},
                         {Opcode::Input, type, {-1, -1, -1}, 2},
                         {Opcode::Mul, type, {0, 1, -1}},
                         {Opcode::Add, type, {2, 3, -1}}},
                        {4}};
  Shape extents = result.shape;
  extents.push_back(task.operands[0].shape.back());
  HostLoop loop(program, extents, 1);
  // The loops are [B] R C K. The left factor ignores C, and the right one R.
  for (int side : {0, 1}) {
    Strided factor = Strided::dense(convert(materialize(operands[side]), type));
    factor.strides.insert(factor.strides.end() - 1 - side, 0);
    loop.read(factor);
  }
  loop.read(Strided::dense(result));
  loop.write(Strided::dense(result));
  loop.run();
  return result;
}

std::vector<Tensor> evaluateContract(const Task &task, Operands operands) {
  if (!isFloat(task.results[0].element))
    return {evaluateIntegerContract(task, operands)};
  Tensor result = allocate(task.results[0]);
  if (result.elements() == 0)
    return {result};
  Matrices left(operands[0]), right(operands[1]);
  int scale = operands.size() > 2 ? scaleOf(operands[2], 2) : 0;

  // Long enough to spread the cost of packing each factor, and short enough to feed the threads.
  int64_t height = pieceLength(left.rows, 384, 6), width = pieceLength(right.rows, 256, 16);
  int64_t down = ceilDiv(left.rows, height), across = ceilDiv(right.rows, width);
  parallelFor(left.count * down * across, [&](int64_t index) {
    int64_t batch = index / down / across, row = index % down * height;
    int64_t column = index / down % across * width;
    int64_t rows = std::min(height, left.rows - row),
            columns = std::min(width, right.rows - column);
    thread_local Scratch scratch;
    auto *sums = scratch.get<float>(rows * width);
    multiply(left[batch].at(row, 0), right[batch].at(column, 0).transposed(), sums, width, rows,
             left.width, columns);
    if (scale != 0)
      scaleRow(sums, std::ldexp(1.F, scale), rows * width);
    storeFloats(sums, width, rowsOf(result, right.rows).at(batch * left.rows + row, column), rows,
                columns);
  });
  return {result};
}

int64_t multiplyAddsOfContract(const Task &task) {
  return checkedMul(product(task.results[0].shape), task.operands[0].shape.back());
}

Rule contractRule(const Task &task, const Choice &form) {
  const Shape &result = task.results[0].shape;
  Panel panel = panelOf(gemmMode(task.operands[0].element, task.results[0].element));
  int64_t rows = std::ssize(result) - 2, columns = rows + 1, inner = rows + 2;
  int64_t tall = form.swap ? columns : rows, wide = form.swap ? rows : columns;

  Rule rule{.inner = inner, .allowsChunks = true, .isProduct = true, .prefersPairs = true};
  if (rows)
    rule.axes.push_back({"batch", result[0], Coarsely});
  rule.axes.push_back({"rows", result[rows]});
  rule.axes.push_back({"cols", result[columns]});
  rule.axes.push_back({"inner", task.operands[0].shape.back(), Finely, panel.depth, true});
  rule.axes[wide].split = Finely;
  rule.axes[wide].granule = panel.width;

  Shape panels(rule.axes.size(), 0);
  panels[wide] = panel.width;
  panels[inner] = panel.depth;
  auto batched = [&](Shape axes) { return rows ? prefixed(0, std::move(axes)) : axes; };
  for (int64_t own : {rows, columns}) {
    Shape order = own == tall ? Shape{inner, tall, inner} : Shape{wide, inner, wide, inner};
    rule.operands.push_back(
        {task.operands[own - rows].element, batched({own, inner}), batched(order), panels});
  }
  if (task.operands.size() > 2)
    rule.operands.push_back({I32});
  rule.results = {
      {task.results[0].element, batched({rows, columns}), batched({wide, tall, wide}), panels}};
  return rule;
}

std::optional<uint64_t> zeroPadding(const Task &, size_t) { return 0; }

void lowerContract(Site &site) {
  const Slot &a = site.operands[0], &b = site.operands[1];
  Slot out = site.results[0].rank() > a.rank() ? site.results[0].at(0) : site.results[0];
  bool swapped = a.layout.axes[a.rank() - 2].panel != 0;
  Call call = swapped ? gemmCall(b, a, out) : gemmCall(a, b, out);
  if (site.operands.size() > 2)
    call.reads.push_back(site.operands[2].operand());
  call.accumulate = site.program.chunks > 1;
  if (call.accumulate)
    site.program.before.push_back({fillCall(out, 0)});
  site.add(std::move(call));
}

KernelCost costOfContract(const Task &task, const Rule &, const Choice &choice,
                          const Target &target) {
  const Shape &blocks = choice.blocks;
  size_t rows = blocks.size() - 3;
  GemmMode mode = gemmMode(task.operands[0].element, task.results[0].element);
  return {(rows ? blocks[0] : 1) * timing::gemm(target, mode, blocks[rows + choice.swap],
                                                blocks[rows + 2], blocks[rows + !choice.swap])};
}

constexpr OpDefinition productWith(void (&verify)(const Task &),
                                   Narrowing (&narrowing)(const Task &)) {
  return {
      .verify = verify,
      .evaluate = evaluateContract,
      .narrowing = narrowing,
      .multiplyAdds = multiplyAddsOfContract,
      .forms = eitherWayRound,
      .rule = contractRule,
      .finisher = sumOfParts,
      .aliasing = neverInPlace,
      .padding = zeroPadding,
      .broadcastsFrom = storesBroadcasts,
      .lower = lowerContract,
      .cost = costOfContract,
  };
}

} // namespace

const OpDefinition contract = productWith(verifyContract, narrows<Narrowing::Always>);
const OpDefinition exact_contract = productWith(verifyExactContract, narrows<Narrowing::AsWritten>);

} // namespace tilec::ops
