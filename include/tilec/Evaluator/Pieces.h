#ifndef TILEC_EVALUATOR_PIECES_H
#define TILEC_EVALUATOR_PIECES_H

#include "tilec/Evaluator/Strided.h"
#include "tilec/Support/Parallel.h"
#include "tilec/Task/Task.h"

#include <algorithm>

/// Cutting whole tensors into pieces, for the host's kernels and its threads.
namespace tilec {

inline Tensor allocate(const TensorType &type) {
  return Tensor::allocate(type.element, type.shape);
}

/// A dense tensor as rows of `width`.
inline Block rowsOf(const Tensor &tensor, int64_t width) {
  return Block::ofRows(tensor.data.get(), tensor.type, width * sizeOf(tensor.type));
}

/// The i32 of a rank-0 operand, clamped to what this many f8 factors can have.
int scaleOf(const TensorView &operand, int factors);

/// Between float types other than f64. An f8 result holds the codes of x / 2^scale.
Tensor convertFloats(const Tensor &tensor, ScalarType type, int scale);

/// The length of the fewest equal pieces of `extent` that are at most about `longest`.
inline int64_t pieceLength(int64_t extent, int64_t longest, int64_t multiple) {
  return roundUp(ceilDiv(extent, ceilDiv(extent, longest)), multiple);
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

#endif // TILEC_EVALUATOR_PIECES_H
