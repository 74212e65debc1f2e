// The tanh form of gelu(x + bias), in f16. The bias is optional.

#include "Common/Rows.h"
#include "tilec/Layout/LocalCopy.h"
#include "tilec/Target/Timing.h"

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

/// A panel's rows are short, and each row has a fixed price. Repeating the bias a few times makes
/// a row that is several of them long.
std::vector<Call> withLongerRows(const Call &gelu, int64_t joined, int32_t scratch) {
  int64_t rowBytes = 2 * gelu.width, panels = gelu.times.empty() ? 1 : gelu.times[0];
  const Operand &bias = gelu.reads[1];
  Nest nest{0, bias.address, 0, rowBytes, {{joined, 0, 0, rowBytes}}};
  if (panels > 1)
    nest.loops.push_back({panels, 0, bias.times[0], joined * rowBytes});
  std::vector<Call> calls = {copyCall(nest)};
  calls[0].reads[0].buffer = bias.buffer;
  calls[0].writes[0].buffer = scratch;

  auto addRows = [&](int64_t first, int64_t rows, int64_t length) {
    Call &call = calls.emplace_back(gelu);
    call.rows = rows;
    call.width = length * gelu.width;
    call.reads[1] = {scratch, 0, bias.type, {}, Shape(gelu.times.size(), joined * rowBytes)};
    for (Operand *operand : {&call.reads[0], &call.writes[0]}) {
      operand->address += first * rowBytes;
      operand->strides = {length * rowBytes};
    }
  };
  addRows(0, gelu.rows / joined, joined);
  if (int64_t rest = gelu.rows % joined)
    addRows(gelu.rows - rest, 1, rest);
  return calls;
}

void lowerGelu(Site &site) {
  const Slot &x = site.operands[0], &y = site.results[0];
  if (site.operands.size() == 1)
    return site.add(flatGelu(x, y));

  ScalarBuilder b;
  ScalarProgram sum = b.finish({b.apply(Opcode::Add, b.input(0, F16), b.input(1, F16))});
  std::vector<Call> best = {mapCall(sum, site.operands, {y}, site.target), flatGelu(y, y)};
  auto consider = [&](std::vector<Call> calls, Shape scratchBytes) {
    auto cyclesOf = [&](const std::vector<Call> &list) {
      int64_t total = 0;
      for (const Call &call : list)
        total += timing::call(site.target, call);
      return total;
    };
    if (cyclesOf(calls) >= cyclesOf(best))
      return;
    best = std::move(calls);
    site.program.scratchBytes = std::move(scratchBytes);
  };
  for (const Call &call : biasedGelus(x, site.operands[1], y)) {
    consider({call}, {});
    if (call.times.size() > 1 || call.rows < 8 || call.reads[0].strides[0] != 2 * call.width)
      continue;
    for (int64_t rows : {1, 2, 3, 4}) {
      int64_t joined = ceilDiv(call.rows, rows);
      consider(withLongerRows(call, joined, y.buffer + 1),
               {product(call.times) * joined * 2 * call.width});
    }
  }
  for (Call &call : best)
    site.add(std::move(call));
}

} // namespace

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
