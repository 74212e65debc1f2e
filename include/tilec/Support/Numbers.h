#ifndef TILEC_SUPPORT_NUMBERS_H
#define TILEC_SUPPORT_NUMBERS_H

#include "tilec/Support/ScalarType.h"

namespace tilec {

/// The bits of `value` in the float type `type`, rounded as the machine does (docs/machine.md).
uint64_t encodeFloat(ScalarType type, double value);
double decodeFloat(ScalarType type, uint64_t bits);
/// Sign-extends the low bits. An i1 gives 0 or 1.
int64_t decodeInteger(ScalarType type, uint64_t bits);
/// Wraps, and clears the bits above the type's width.
uint64_t encodeInteger(ScalarType type, int64_t value);

} // namespace tilec

#endif // TILEC_SUPPORT_NUMBERS_H
