#ifndef TILEC_EVALUATOR_STRIDED_H
#define TILEC_EVALUATOR_STRIDED_H

#include "tilec/Evaluator/TensorView.h"
#include "tilec/Kernels/Block.h"

namespace tilec {

/// A linear expression of a view's digits that gives each element's place in the source, in bytes.
Linear byteOffsets(const TensorView &view);

/// Stores a view's elements at `to`, in row-major order.
void writeView(const TensorView &view, std::byte *to);

/// Makes the first axis of a view its last.
TensorView rotateAxes(TensorView view);

/// Elements with one stride, in bytes, for each axis.
struct Strided {
  /// Keeps `data` alive, and gives the type.
  Tensor storage;
  std::byte *data = nullptr;
  Shape strides;

  static Strided dense(const Tensor &tensor);
  /// Copies the view only if strides cannot describe it.
  static Strided of(const TensorView &view);
};

/// A view of rank 2, or of rank 3 as a batch of matrices. The batch axis may have several digits,
/// so that what is shared between heads is not copied for each.
class Matrices {
public:
  explicit Matrices(const TensorView &view);

  Block operator[](int64_t batch) const;

  int64_t count = 1, rows = 0, width = 0;

private:
  Shape batchDigits;
  Strided elements;
};

} // namespace tilec

#endif // TILEC_EVALUATOR_STRIDED_H
