#ifndef TILEC_PLANNER_COALESCE_H
#define TILEC_PLANNER_COALESCE_H

// Which tensors share a buffer.
//
// Each tensor starts with a buffer of its own, and every copy that could be needed is in the
// program. A wish to share is then granted wherever the two buffers are never live at once, and the
// copy between them vanishes. That one rule gives ops that work in place, carried values and state
// that are updated where they lie, and results that are written straight into a row of a stack.

#include "tilec/Support/Arithmetic.h"

#include <map>

namespace tilec::coalescing {

/// Moments `first` to `last`, both included. A loop's body counts once.
struct Lifetime {
  int64_t first = 0, last = 0;
};

struct Tensor {
  Lifetime life;
  int64_t bytes = 0;
  /// The loops around its definition, outermost first.
  Shape loops = {};
  /// For each loop of which each iteration touches only its own row of the tensor: a row's bytes.
  /// What shares the buffer inside that loop lies in that row.
  std::map<int64_t, int64_t> rowBytes = {};
  /// Tensors of one number lie on the same tiles.
  int64_t grid = 0;
  /// State exists only on its own tiles, and cannot grow.
  bool isState = false;
  /// It may be neither a row of a stack nor state, as where the matrix unit or the host writes it.
  bool isPlain = false;
};

struct Problem {
  std::vector<Tensor> tensors;
  /// Pairs that are one buffer whatever happens, and pairs that should be, most valuable first.
  std::vector<std::pair<size_t, size_t>> ties, wishes;
};

/// For each tensor, the first tensor of its buffer.
std::vector<size_t> coalesce(const Problem &problem);

/// Whether the tensors can all have one buffer.
bool canShare(const Problem &problem, std::span<const size_t> tensors);

} // namespace tilec::coalescing

#endif // TILEC_PLANNER_COALESCE_H
