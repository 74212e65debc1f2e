// The tanh form of gelu(x + bias), in f16. The bias is optional.

#include "Common/Rows.h"
#include "tilec/Layout/LocalCopy.h"
#include "tilec/Target/Timing.h"
#include <numbers>

namespace tilec::ops {
namespace {

void verifyGelu(const Task &task) {
  const TensorType &x = firstOperand(task);
  expectSignature(task, Types(std::min<size_t>(task.operands.size(), 2), {F16, x.shape}), x);
}

std::vector<Tensor> evaluateGelu(const Task &task, Operands operands) {
  Tensor x = materialize(operands[0]), result = allocate(task.results[0]);
  Tensor bias = operands.size() > 1 ? materialize(operands[1]) : Tensor();
  forEachPiece(x.elements(), 1, [&](int64_t first, int64_t count) {
    thread_local Scratch scratch;
    auto *values = scratch.get<float>(2 * grainValues), *addend = values + grainValues;
    loadFloats(rowsOf(x, 1).at(first, 0), values, 0, 1, count);
    if (bias.data) {
      loadFloats(rowsOf(bias, 1).at(first, 0), addend, 0, 1, count);
      addRow(values, addend, count);
    }
    geluRow(values, count);
    storeFloats(values, 0, rowsOf(result, 1).at(first, 0), 1, count);
  });
  return {result};
}

std::optional<size_t> broadcastsInBias(const Task &, size_t operand) {
  return operand == 1 ? std::optional<size_t>(0) : std::nullopt;
}

Call flatGelu(const Slot &from, const Slot &to) {
  return {.kernel = Kernel::Gelu,
          .width = to.storage.chunkBytes / 2,
          .reads = {from.operand({0})},
          .writes = {to.operand({0})}};
}

/// The calls in which the kernel's own bias row does the addition.
std::vector<Call> biasedGelus(const Slot &x, const Slot &bias, const Slot &y) {
  ShardLoops loops(y);
  loops.read(x);
  loops.read(bias);
  loops.write(y);
  std::vector<Call> calls = loops.rowCalls(Kernel::Gelu);
  std::erase_if(calls, [](const Call &call) {
    return call.reads[1].strides[0] != 0 || call.reads[1].strides[1] == 0;
  });
  for (Call &call : calls) {
    call.reads[0].strides.pop_back();
    call.reads[1].strides.clear();
    call.writes[0].strides.pop_back();
  }
  return calls;
}

void lowerGelu(Site &site) {
  const Slot &x = site.operands[0], &y = site.results[0];
  LocalProgram before = site.program;
  addMap(site, geluProgram(site.task), site.operands, site.results);
  for (const Call &call : site.operands.size() == 1 ? std::vector{flatGelu(x, y)}
                                                    : biasedGelus(x, site.operands[1], y))
    site.tryInstead(before, [&] { site.add(call); });
}

} // namespace

// (1 + tanh(u)) / 2 is sigmoid(2u), which loses nothing to cancellation where x is negative.
ScalarProgram geluProgram(const Task &task) {
  using enum Opcode;
  constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi, cubic = 0.044715;
  ScalarBuilder b;
  Id x = b.input(0, F16);
  if (task.operands.size() > 1)
    x = b.apply(Add, x, b.input(1, F16));
  Id square = b.apply(Mul, b.apply(Mul, x, x), b.number(F16, linear * cubic));
  Id argument = b.apply(Mul, x, b.apply(Add, square, b.number(F16, linear)));
  return b.finish({b.apply(Mul, x, b.apply(Sigmoid, argument))});
}

const OpDefinition gelu = {
    .verify = verifyGelu,
    .evaluate = evaluateGelu,
    .narrowing = narrows<Narrowing::AsWritten>,
    .multiplyAdds = noMultiplyAdds,
    .forms = elementwiseForms,
    .rule = elementwiseRule,
    .finisher = leavesNoParts,
    .aliasing = mayOverwriteFirst,
    .padding = anyPadding,
    .broadcastsFrom = broadcastsInBias,
    .lower = lowerGelu,
    .cost = costOfCalls,
};

} // namespace tilec::ops
