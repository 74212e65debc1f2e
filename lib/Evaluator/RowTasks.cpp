#include "Tasks.h"

#include "tilec/Kernels/Reduce.h"
#include "tilec/Kernels/Rows.h"
#include "tilec/Kernels/Scratch.h"

namespace tilec {
namespace {

/// Gives `change` each row of a matrix in f32, and rounds what it leaves there into the result.
template <typename Change>
Tensor changeRows(const Task &task, const TensorView &operand, const Change &change) {
  Tensor result = allocate(task.results[0]);
  Matrices x(operand);
  int64_t pitch = paddedWidth(x.width);
  forEachPiece(x.rows, pitch, [&](int64_t first, int64_t count) {
    thread_local Scratch scratch;
    auto *rows = scratch.get<float>(count * pitch);
    loadFloats(x[0].at(first, 0), rows, pitch, count, x.width);
    for (int64_t row = 0; row < count; ++row)
      change(rows + row * pitch, x.width);
    storeFloats(rows, pitch, rowsOf(result, x.width).at(first, 0), count, x.width);
  });
  return result;
}

std::vector<float> paddedRow(const TensorView &view) {
  Tensor row = materialize(view);
  std::vector<float> values(paddedWidth(row.elements()));
  loadFloats(rowsOf(row, 0), values.data(), 0, 1, row.elements());
  return values;
}

} // namespace

Tensor evaluateNorm(const Task &task, Operands operands) {
  bool centred = task.form != NormForm::Rms;
  std::vector<float> gain = paddedRow(operands[1]);
  std::vector<float> bias = centred ? paddedRow(operands[2]) : std::vector<float>();
  return changeRows(task, operands[0], [&](float *row, int64_t width) {
    normalizeRow(row, momentsOf(row, width, centred), static_cast<float>(task.factor), gain.data(),
                 centred ? bias.data() : nullptr, width);
  });
}

Tensor evaluateSoftmax(const Task &task, Operands operands) {
  return changeRows(task, operands[0], [&](float *row, int64_t width) {
    SoftmaxTotals totals = exponentiateRow(row, static_cast<float>(task.factor), width, width);
    scaleRow(row, reciprocalOfSum(task, totals.sum), width);
  });
}

Tensor evaluateGelu(const Task &task, Operands operands) {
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
  return result;
}

Tensor evaluateReduce(const Task &task, Operands operands) {
  Tensor x = materialize(rotateAxes(operands[0])), result = allocate(task.results[0]);
  Combine combine = task.disjoint ? Combine::Or : task.combine;
  if (task.disjoint || !isFloat(x.type) || !isFloat(result.type))
    x = convert(x, result.type);
  int64_t width = x.shape.back();
  forEachPiece(result.elements(), width, [&](int64_t first, int64_t count) {
    reduceRows(combine, rowsOf(x, width).at(first, 0), rowsOf(result, 1).at(first, 0), count,
               width);
  });
  return result;
}

Tensor evaluateGather(const Task &task, Operands operands) {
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
  return result;
}

} // namespace tilec
