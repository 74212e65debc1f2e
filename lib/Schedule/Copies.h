#ifndef TILEC_LIB_SCHEDULE_COPIES_H
#define TILEC_LIB_SCHEDULE_COPIES_H

#include "tilec/Package/Program.h"

/// Repeating, on further chips, what was planned for the first few.
namespace tilec::schedule {

/// Adds each of `tiles`, plus `offset`, to another list.
void appendTiles(std::vector<int32_t> &list, std::span<const int32_t> tiles, int64_t offset);

/// The group without its transfers and receiver sets.
TransferGroup emptyLike(const TransferGroup &group);

/// Adds the transfers of `original` to another group, `tileOffset` tiles further on, and with their
/// addresses moved.
void appendTransfers(TransferGroup &group, const TransferGroup &original, int64_t tileOffset,
                     int64_t sourceOffset = 0, int64_t destinationOffset = 0);

/// Several chips with an odd number of tiles have no pairs. If the executable is going to so many
/// `chips`, this unpairs its transfers, and drops their timetables. Returns whether it did.
bool dropPairing(Executable &executable, int64_t chips);

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_COPIES_H
