#ifndef TILEC_SCHEDULE_ALLOCATE_H
#define TILEC_SCHEDULE_ALLOCATE_H

#include "tilec/Package/Program.h"

namespace tilec {

/// How an executable fills tile memory. All sizes are in bytes.
struct MemoryUse {
  bool fits = true;
  /// The most that is lacking: on the fullest tile, in region 1, or in region 0. 0 if it fits.
  int64_t shortfall = 0;
  /// How far runtime, code and tables reach past the end of region 0, or 0.
  int64_t regionOverflow = 0;
  /// Of one tile.
  int64_t capacity = 0;

  /// The fullest tile, with room for any program. These five parts and `stateBytes` sum to
  /// `peakTileBytes`.
  int32_t fullestTile = 0;
  int64_t runtimeBytes = 0, codeBytes = 0, tableBytes = 0, residentBytes = 0, arenaBytes = 0;
  int64_t peakTileBytes = 0;
  /// Over all tiles.
  int64_t totalResidentBytes = 0;

  /// The program that falls furthest short, or else the one with the largest arena, and the step
  /// at which most of its bytes are live.
  int32_t program = 0, peakStep = 0;
  /// An index into that program's operations, or -1.
  int32_t peakOrigin = -1;
  /// Indices into that program's buffers, largest first.
  std::vector<int32_t> liveBuffers;

  /// On the fullest tile, and over all tiles. The figures for residents leave these out.
  int64_t stateBytes = 0, totalStateBytes = 0;
};

/// Sets the address and live range of each transient buffer that a step touches (any other gets
/// the address -1), and the addresses of the residents. It may be called again after a change: a
/// timetable that is no longer valid is dropped.
///
/// If the executable does not fit, it is laid out as on a tile with more memory: all addresses are
/// still set, positive and free of overlaps, but some lie past `Target::memoryLimit`.
MemoryUse allocateMemory(Executable &executable);

/// `allocateMemory` and then, if the executable fits, `scheduleTransfers`.
MemoryUse allocate(Executable &executable);

/// Throws, naming the buffers, unless the addresses keep every rule: inside the memory and above
/// code and tables, aligned, apart while live, and placed as the matrix unit needs.
void checkAllocation(const Executable &executable);

} // namespace tilec

#endif // TILEC_SCHEDULE_ALLOCATE_H
