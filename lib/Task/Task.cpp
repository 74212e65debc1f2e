#include "tilec/Task/Task.h"

#include "tilec/Support/Numbers.h"

#include <cmath>

namespace tilec {

std::span<const std::string_view> enumNames(TaskKind) {
  static constexpr std::string_view names[] = {
      "map",  "contract", "reduce",    "fold", "scan",     "gather", "scatter",
      "norm", "softmax",  "attention", "gelu", "quantize", "merge"};
  return names;
}

uint64_t identityOf(Combine combine, ScalarType type) {
  auto number = [&](double real, int64_t integer) {
    return isFloat(type) ? encodeFloat(type, real) : encodeInteger(type, integer);
  };
  int64_t greatest = INT64_MAX >> (64 - 8 * sizeOf(type));
  switch (combine) {
  case Combine::Max:
    return number(-INFINITY, ~greatest);
  case Combine::Min:
    return number(INFINITY, greatest);
  case Combine::Product:
    return number(1, 1);
  case Combine::And:
    return encodeInteger(type, -1);
  default:
    return 0;
  }
}

std::optional<uint64_t> paddingOf(const Task &task, size_t operand) {
  if (task.kind == TaskKind::Reduce)
    return identityOf(task.combine, task.operands[0].element);
  if (task.kind == TaskKind::Scatter && operand == 1)
    return encodeInteger(ScalarType::I32, -1);
  if (task.kind == TaskKind::Contract || (task.kind == TaskKind::Attention && operand < 3))
    return 0;
  return std::nullopt;
}

bool readsBroadcasts(const Task &task, size_t operand) {
  switch (task.kind) {
  case TaskKind::Map:
    return true;
  case TaskKind::Gelu:
  case TaskKind::Fold:
  case TaskKind::Scan:
    return operand > 0;
  case TaskKind::Attention:
    return operand == 3;
  default:
    return false;
  }
}

int64_t multiplyAddsOf(const Task &task) {
  if (task.kind == TaskKind::Contract)
    return checkedMul(product(task.results[0].shape), task.operands[0].shape.back());
  if (task.kind != TaskKind::Attention)
    return 0;
  int64_t perKey = product(task.operands[0].shape) + product(task.results[0].shape);
  return checkedMul(perKey, task.operands[1].shape[1]);
}

} // namespace tilec
