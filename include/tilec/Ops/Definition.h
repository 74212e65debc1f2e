#ifndef TILEC_OPS_DEFINITION_H
#define TILEC_OPS_DEFINITION_H

// All that the compiler knows of a computing op is one `OpDefinition`, in one file of lib/Ops. The
// verifier, the host's evaluator, precision, the planner and the lowering ask it, and name no op.
// docs/adding-an-op.md walks through one.

#include "tilec/Evaluator/TensorView.h"
#include "tilec/Ops/Rule.h"

namespace tilec {

struct Site;
using Operands = std::span<const TensorView>;

/// Whether the first result shares the memory of an operand that has its layout.
enum class Aliasing : uint8_t {
  Never,
  /// If nothing needs the operand afterwards.
  May,
  /// The kernels only update the operand, so it is copied first if something still needs it.
  Must,
};

/// The type in which an op works under `--precision f16`.
enum class Narrowing : uint8_t {
  Always,
  /// f16 unless some operand was kept in f32.
  WithOperands,
  /// That of its first operand, which it updates.
  WithTarget,
  /// f32.
  Never,
  /// The types in which the model wrote it.
  AsWritten,
  /// Each instruction of its program is looked at.
  ByInstruction,
};

/// What one tile's kernels take for one chunk.
struct KernelCost {
  int64_t cycles = 0, scratchBytes = 0;
};

/// The members are references, so a definition that leaves one out does not compile.
struct OpDefinition {
  /// Throws unless the task's types and settings suit the op.
  void (&verify)(const Task &task);
  /// Its meaning, on whole tensors.
  std::vector<Tensor> (&evaluate)(const Task &task, Operands operands);
  Narrowing (&narrowing)(const Task &task);
  /// Without padding.
  int64_t (&multiplyAdds)(const Task &task);

  /// The element orders that its kernels allow, as choices without a grid.
  std::vector<Choice> (&forms)(const Task &task);
  Rule (&rule)(const Task &task, const Choice &form);
  /// What combines `parts` partial results, if the rule lets the inner axis be split.
  Task (&finisher)(const Task &task, int64_t parts);

  Aliasing (&aliasing)(const Task &task, size_t operand);
  /// The bits that an operand's padding must hold, if kernels carry it into live values.
  std::optional<uint64_t> (&padding)(const Task &task, size_t operand);
  /// The first axis from which on kernels can read an operand's broadcasts from a single copy.
  std::optional<size_t> (&broadcastsFrom)(const Task &task, size_t operand);

  /// Writes the calls that one tile runs.
  void (&lower)(Site &site);
  /// What those calls take, for the planner's shortlist. An op with many grids needs a closed form.
  KernelCost (&cost)(const Task &task, const Rule &rule, const Choice &choice,
                     const Target &target);
};

const OpDefinition &definitionOf(const Task &task);

/// Throws unless the task has a result, and its op accepts it.
void verify(const Task &task);

inline Aliasing aliasingOf(const Task &task, size_t operand) {
  return definitionOf(task).aliasing(task, operand);
}
inline std::optional<uint64_t> paddingOf(const Task &task, size_t operand) {
  return definitionOf(task).padding(task, operand);
}
inline int64_t multiplyAddsOf(const Task &task) { return definitionOf(task).multiplyAdds(task); }

/// The view of an operand that is really stored: without its broadcasts, where kernels allow.
IndexMap storedView(const Task &task, size_t operand, const IndexMap &view);

} // namespace tilec

#endif // TILEC_OPS_DEFINITION_H
