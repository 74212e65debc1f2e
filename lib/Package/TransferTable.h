#ifndef TILEC_LIB_PACKAGE_TRANSFERTABLE_H
#define TILEC_LIB_PACKAGE_TRANSFERTABLE_H

#include "tilec/Package/Program.h"

/// A group's transfers and receiver sets as compact bytes. Each field is a column of differences,
/// in which a regular block, or one chip's share, is a stretch that repeats an earlier one.
/// docs/package-format.md defines the bytes.
namespace tilec {

std::vector<uint8_t> packTransfers(const TransferGroup &group, int64_t chips);

/// Fills in the transfers and the sets. Safe on any bytes, in time and memory linear in their
/// number.
void unpackTransfers(std::span<const uint8_t> bytes, TransferGroup &group);

} // namespace tilec

#endif // TILEC_LIB_PACKAGE_TRANSFERTABLE_H
