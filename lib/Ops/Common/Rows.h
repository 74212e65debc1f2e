#ifndef TILEC_LIB_OPS_COMMON_ROWS_H
#define TILEC_LIB_OPS_COMMON_ROWS_H

#include "Parts.h"
#include "tilec/Kernels/Rows.h"
#include "tilec/Kernels/Scratch.h"

namespace tilec::ops {

/// Gives `change` each row of a matrix in f32, and rounds what it leaves there into the result.
template <typename Change>
Tensor changeRows(const Task &task, const TensorView &operand, const Change &change) {
  Tensor result = allocate(task.results[0]);
  Matrices x(operand);
  int64_t pitch = paddedWidth(x.width);
  forEachPiece(x.rows, pitch, [&](int64_t first, int64_t count) {
    thread_local Scratch scratch;
    auto *rows = scratch.get<float>(count * pitch);
    loadFloats(x[0].at(first, 0), rows, pitch, count, x.width);
    for (int64_t row = 0; row < count; ++row)
      change(rows + row * pitch, x.width);
    storeFloats(rows, pitch, rowsOf(result, x.width).at(first, 0), count, x.width);
  });
  return result;
}

} // namespace tilec::ops

#endif // TILEC_LIB_OPS_COMMON_ROWS_H
