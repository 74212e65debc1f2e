#ifndef TILEC_OPS_LOCALPROGRAM_H
#define TILEC_OPS_LOCALPROGRAM_H

#include "tilec/Layout/Layout.h"
#include "tilec/Task/Task.h"

namespace tilec {

/// A call whose buffers number the operands, then the results, then the scratch buffers.
struct LocalCall {
  Call call;
  /// What counter 0 gains with each part along each axis of the first result. A counter's
  /// `advance`, if any, is its gain with each chunk.
  Shape counterSteps = {};
  /// What counter 0 gains with each repeat around the op, outermost first.
  Shape outerAdvance = {};
};

/// What every tile of a grid runs. The planner prices this, and the lowering emits the same.
struct LocalProgram {
  /// `before` starts the results, and uses no scratch. `body` runs once for each chunk.
  std::vector<LocalCall> before, body;
  Shape scratchBytes;
  int64_t chunks = 1;

  int64_t cycles(const Target &target) const;
  int64_t calls() const { return int64_t(before.size() + body.size()); }
};

/// The layouts are those that `layoutsFor` gives for some choice. The task's own types are unused.
LocalProgram localProgram(const Task &task, std::span<const Layout> operands,
                          std::span<const Layout> results, const Target &target);

} // namespace tilec

#endif // TILEC_OPS_LOCALPROGRAM_H
