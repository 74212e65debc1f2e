#ifndef TILEC_KERNELS_GEMM_H
#define TILEC_KERNELS_GEMM_H

#include "tilec/Kernels/Block.h"

namespace tilec {

/// out[rows, width] = left[rows, inner] × right[inner, width], by fused multiply-adds in f32 and in
/// ascending k, on the calling thread. `pitch` counts values, and is at least `width` rounded up to
/// 16: the columns up to there are overwritten.
void multiply(const Block &left, const Block &right, float *out, int64_t pitch, int64_t rows,
              int64_t inner, int64_t width);

} // namespace tilec

#endif // TILEC_KERNELS_GEMM_H
