#ifndef TILEC_LIB_REPORT_MEMORYPROFILE_H
#define TILEC_LIB_REPORT_MEMORYPROFILE_H

#include "tilec/Package/Cost.h"
#include "tilec/Report/Report.h"

namespace tilec::report {

/// How a tile's memory is divided, with room for any of the programs. A package holds addresses and
/// no `MemoryUse`, so this reads the same figures back from them.
struct MemoryProfile {
  ReservedBytes reserved;
  /// The room that every tile keeps for transient buffers, gaps included.
  int64_t arenaBytes = 0;
  /// For each tile: the room that its weights and state take, gaps included, and those two alone.
  Shape residentBytes, weightBytes, stateBytes;
  /// Over all tiles, without gaps.
  int64_t totalResidentBytes = 0, totalStateBytes = 0;
  int32_t fullestTile = 0;
  int64_t peakTileBytes = 0;
};

MemoryProfile profileMemory(const Executable &executable);
/// As if every tile held what the planner expects of one.
MemoryProfile profileMemory(const Target &target, const MemoryEstimate &estimate);

/// The room for the transient buffers of this program alone, gaps included.
int64_t arenaBytesOf(const Target &target, const Program &program);

} // namespace tilec::report

#endif // TILEC_LIB_REPORT_MEMORYPROFILE_H
