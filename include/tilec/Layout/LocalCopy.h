#ifndef TILEC_LAYOUT_LOCALCOPY_H
#define TILEC_LAYOUT_LOCALCOPY_H

#include "tilec/Layout/Nest.h"
#include "tilec/Target/Call.h"

namespace tilec {

/// The cycles of the cheapest kernel call that does a nest on one tile.
int64_t copyCycles(const Nest &nest);
/// That call. Its operands have offsets, and no buffers yet.
Call copyCall(const Nest &nest);
/// Fills with `value`, the bits of one element.
Call fillCall(int64_t offset, int64_t bytes, ScalarType type, uint64_t value);
/// The same for the destination of a nest, which needs no alignment.
Call fillCall(const Nest &nest, ScalarType type, uint64_t value);

/// The integer type of 1, 2, 4 or 8 bytes.
ScalarType integerOfSize(int64_t bytes);

} // namespace tilec

#endif // TILEC_LAYOUT_LOCALCOPY_H
