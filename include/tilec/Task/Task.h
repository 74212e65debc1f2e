#ifndef TILEC_TASK_TASK_H
#define TILEC_TASK_TASK_H

#include "tilec/Target/Call.h"

#include <optional>

namespace tilec {

/// The computing ops of the graph dialect. GraphOps.td says what each means.
enum class TaskKind : uint8_t {
#define TILEC_OP(Name, mnemonic) Name,
#include "tilec/Task/Kinds.def"
};
std::span<const std::string_view> enumNames(TaskKind);

struct TensorType {
  ScalarType element = ScalarType::F32;
  Shape shape;

  bool operator==(const TensorType &) const = default;
};

/// What one operation computes, free of MLIR: the evaluator and the planner both start from it.
struct Task {
  TaskKind kind = TaskKind::Map;
  std::vector<TensorType> operands, results;
  ScalarProgram program;
  Combine combine = Combine::Sum;
  NormForm form = NormForm::Layer;
  double factor = 1;
  /// Query i sees the keys up to i + diagonal.
  bool causal = false;
  int64_t diagonal = 0;
  /// Whether a softmax row of nothing but −∞ gives zeros, and not NaN.
  bool guarded = false;
  /// For a Reduce: all parts but one are zero bits, so they combine as integers, whatever their
  /// type.
  bool disjoint = false;
  /// What each repeat around the op adds to the diagonal, outermost first.
  Shape diagonalAdvance = {};

  bool operator==(const Task &) const = default;
};

/// Whether a scatter's program only takes the update.
inline bool overwrites(const Task &scatter) {
  const Instruction &result = scatter.program.instructions[scatter.program.results[0]];
  return result.opcode == Opcode::Input && result.immediate == 0;
}

/// The bits that leave any value as it is under `combine`.
uint64_t identityOf(Combine combine, ScalarType type);
Opcode opcodeOf(Combine combine);

} // namespace tilec

#endif // TILEC_TASK_TASK_H
