#ifndef TILEC_KERNELS_REDUCE_H
#define TILEC_KERNELS_REDUCE_H

#include "tilec/Kernels/Block.h"
#include "tilec/Target/Call.h"

namespace tilec {

/// Writes one value for each row. Floats are combined in f32 and rounded once; otherwise both sides
/// have one type. The rows of `from` are contiguous.
void reduceRows(Combine combine, const Block &from, const Block &to, int64_t rows, int64_t width);

/// Combines the rows of `from` in order, rounding at each step. `to` may be the first of them.
void reduceParts(Combine combine, const Block &from, std::byte *to, int64_t parts, int64_t width);

} // namespace tilec

#endif // TILEC_KERNELS_REDUCE_H
