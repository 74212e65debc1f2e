#ifndef TILEC_LIB_SCHEDULE_PLACEMENT_H
#define TILEC_LIB_SCHEDULE_PLACEMENT_H

#include "tilec/Package/Program.h"

namespace tilec::schedule {

/// Where each buffer of an allocated program starts, on each tile.
class Placement {
public:
  Placement(const Executable &executable, const Program &program);

  /// Throws if the buffer has no memory there.
  int64_t baseOf(int32_t buffer, int32_t tile) const {
    const Shape &byTile = pieces[buffer];
    int64_t base = byTile.empty() ? buffers[buffer].address : byTile[tile];
    if (base < 0)
      fail("'{}' is used on tile {}, where it has no memory", buffers[buffer].name, tile);
    return base;
  }

  /// Of a buffer that is written on these tiles, and so has one address on all of them.
  int64_t writableBaseOf(int32_t buffer, std::span<const int32_t> tiles) const;
  bool isResident(int32_t buffer) const { return !pieces[buffer].empty(); }

private:
  std::span<const Resident> residents;
  std::span<const Buffer> buffers;
  /// For a buffer that names a resident, its address on each tile, or -1.
  std::vector<Shape> pieces;
};

/// Turns the phase's buffers and offsets into addresses.
void link(ExchangeStep &step, const Placement &placement);

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_PLACEMENT_H
