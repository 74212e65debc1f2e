#include "tilec/Evaluator/Evaluate.h"

#include "Tasks.h"

#include <fmt/ranges.h>

namespace tilec {

static void checkOperands(const Task &task, Operands operands) {
  if (operands.size() != task.operands.size())
    fail("'{}' takes {} operands, and was given {}", nameOf(task.kind), task.operands.size(),
         operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    const TensorType &want = task.operands[i];
    TensorType got{operands[i].source.type, operands[i].map.shape()};
    if (got != want)
      fail("operand {} of '{}' is {} {}, and must be {} {}", i, nameOf(task.kind),
           nameOf(got.element), got.shape, nameOf(want.element), want.shape);
  }
  for (const auto *types : {&task.operands, &task.results})
    if (std::ranges::count(*types, ScalarType::F64, &TensorType::element) > 0)
      fail("'{}' cannot be evaluated in f64, which must be narrowed first", nameOf(task.kind));
}

std::vector<Tensor> evaluate(const Task &task, Operands operands) {
  checkOperands(task, operands);
  switch (task.kind) {
  case TaskKind::Map:
    return evaluateMap(task, operands);
  case TaskKind::Contract:
    return {evaluateContract(task, operands)};
  case TaskKind::Reduce:
    return {evaluateReduce(task, operands)};
  case TaskKind::Fold:
    return evaluateFold(task, operands);
  case TaskKind::Scan:
    return evaluateScan(task, operands);
  case TaskKind::Gather:
    return {evaluateGather(task, operands)};
  case TaskKind::Scatter:
    return {evaluateScatter(task, operands)};
  case TaskKind::Norm:
    return {evaluateNorm(task, operands)};
  case TaskKind::Softmax:
    return {evaluateSoftmax(task, operands)};
  case TaskKind::Attention:
    return {evaluateAttention(task, operands)};
  case TaskKind::Gelu:
    return {evaluateGelu(task, operands)};
  case TaskKind::Quantize:
    return {evaluateQuantize(task, operands)};
  case TaskKind::Merge:
    break;
  }
  fail("'{}' exists only in a plan, and cannot be evaluated", nameOf(task.kind));
}

} // namespace tilec
