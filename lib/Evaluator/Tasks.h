#ifndef TILEC_LIB_EVALUATOR_TASKS_H
#define TILEC_LIB_EVALUATOR_TASKS_H

#include "Strided.h"
#include "tilec/Support/Parallel.h"
#include "tilec/Task/Task.h"

#include <algorithm>

/// One function for each kind of task.
namespace tilec {

using Operands = std::span<const TensorView>;

std::vector<Tensor> evaluateMap(const Task &task, Operands operands);
std::vector<Tensor> evaluateFold(const Task &task, Operands operands);
std::vector<Tensor> evaluateScan(const Task &task, Operands operands);
Tensor evaluateScatter(const Task &task, Operands operands);
Tensor evaluateIntegerContract(const Task &task, Operands operands);

Tensor evaluateContract(const Task &task, Operands operands);
Tensor evaluateAttention(const Task &task, Operands operands);

Tensor evaluateReduce(const Task &task, Operands operands);
Tensor evaluateGather(const Task &task, Operands operands);
Tensor evaluateNorm(const Task &task, Operands operands);
Tensor evaluateSoftmax(const Task &task, Operands operands);
Tensor evaluateGelu(const Task &task, Operands operands);
Tensor evaluateQuantize(const Task &task, Operands operands);

inline Tensor allocate(const TensorType &type) {
  return Tensor::allocate(type.element, type.shape);
}

/// A dense tensor as rows of `width`.
inline Block rowsOf(const Tensor &tensor, int64_t width) {
  return Block::ofRows(tensor.data.get(), tensor.type, width * sizeOf(tensor.type));
}

/// The i32 of a rank-0 operand, clamped to what this many f8 factors can have.
int scaleOf(const TensorView &operand, int factors);

/// What normalises a softmax row. A row of −∞ has become zeros, which an infinity turns into NaN.
inline float reciprocalOfSum(const Task &task, float sum) {
  return task.guarded && sum == 0 ? 0 : 1 / sum;
}

/// The values that are worth handing to a thread.
constexpr int64_t grainValues = 1 << 14;

/// Calls `body(first, count)` on pieces of `items`, in parallel. An item has `values` values.
template <typename Body> void forEachPiece(int64_t items, int64_t values, const Body &body) {
  int64_t length = std::max<int64_t>(grainValues / std::max<int64_t>(values, 1), 1);
  parallelFor(ceilDiv(items, length), [&](int64_t piece) {
    body(piece * length, std::min(length, items - piece * length));
  });
}

} // namespace tilec

#endif // TILEC_LIB_EVALUATOR_TASKS_H
