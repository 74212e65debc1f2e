#ifndef TILEC_LAYOUT_MOVECOST_H
#define TILEC_LAYOUT_MOVECOST_H

#include "tilec/Layout/Move.h"

namespace tilec {

/// An estimate, for the busiest tile.
struct MoveCost {
  /// What the move adds to its phase's load, and to its phase's time on the links.
  int64_t load = 0, linkCycles = 0;
  int64_t copyCycles = 0;
  int64_t ends = 0, calls = 0, landingBytes = 0;
  bool free = false;
  /// Whether each transfer has one receiver, so that senders have about as much to do as receivers.
  bool scatters = false;

  /// Its copies, and what it is expected to add to the timetable. Without the fixed cost of the
  /// phase, which moves share.
  int64_t cycles() const;
};

/// Looks at a few shards only, so its time does not depend on the number of tiles.
/// If `isThorough`, from a few dozen.
MoveCost estimate(const Move &move, const Target &target, bool isThorough = false);

} // namespace tilec

#endif // TILEC_LAYOUT_MOVECOST_H
