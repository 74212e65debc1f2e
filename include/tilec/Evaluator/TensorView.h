#ifndef TILEC_EVALUATOR_TENSORVIEW_H
#define TILEC_EVALUATOR_TENSORVIEW_H

#include "tilec/Layout/IndexMap.h"
#include "tilec/Support/Tensor.h"

namespace tilec {

/// A tensor seen through an index map, so that broadcasts and transposes need not be stored.
struct TensorView {
  Tensor source;
  IndexMap map;
  /// The bits of the elements at which a guard fails.
  uint64_t fill = 0;

  static TensorView whole(const Tensor &tensor) {
    return {tensor, IndexMap::identity(tensor.shape)};
  }
};

/// Shares the source's bytes if the view is one contiguous run of them.
Tensor materialize(const TensorView &view);
/// The parts, at least one, have one type, and one shape but for `axis`.
Tensor concatenate(std::span<const Tensor> parts, size_t axis);
/// As `Opcode::Convert`, f64 included, except that an i1 is 0 or 1. Shares the bytes if the type
/// stays.
Tensor convert(const Tensor &tensor, ScalarType type);

} // namespace tilec

#endif // TILEC_EVALUATOR_TENSORVIEW_H
