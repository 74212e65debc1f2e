#ifndef TILEC_PACKAGE_HOSTBLOCKS_H
#define TILEC_PACKAGE_HOSTBLOCKS_H

#include "tilec/Package/Program.h"

#include <functional>

namespace tilec {

/// From the first element of the tensor that the block names, to the one after the last.
ByteRange tensorRangeOf(const HostBlock &block);

/// Halves the block, along the axis with the longest stride in the tensor, until `take` accepts
/// each part. It must accept a single element. An empty block has no parts.
void splitUntil(const HostBlock &block, const std::function<bool(const HostBlock &)> &take);

} // namespace tilec

#endif // TILEC_PACKAGE_HOSTBLOCKS_H
