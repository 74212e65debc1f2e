#include "tilec/Ops/Evaluate.h"

#include "tilec/Ops/Definition.h"

#include <fmt/ranges.h>

#include <algorithm>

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
  return definitionOf(task).evaluate(task, operands);
}

} // namespace tilec
