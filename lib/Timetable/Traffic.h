#ifndef TILEC_LIB_TIMETABLE_TRAFFIC_H
#define TILEC_LIB_TIMETABLE_TRAFFIC_H

#include "tilec/Timetable/Problem.h"

namespace tilec::timetable {

/// What a transfer holds.
///
/// Two sends of one tile already take turns, as do two receives. So an element matters only where a
/// tile both reads and writes it in the phase, on any iterations. Such an element is *contended*,
/// and all those of one tile are treated as a single thing to hold.
struct Route {
  int32_t sender = 0;
  /// An index into `Traffic::sets`.
  int32_t receivers = 0;
  bool paired = false, readsContended = false, writesContended = false;
  /// Whether the sender is among the receivers.
  bool echoes = false;

  bool operator==(const Route &) const = default;
};

/// Distinct sets of tiles. Set t, for each tile t, is that tile alone.
struct TileSets {
  std::vector<int32_t> starts = {0}, tiles;

  int32_t size() const { return int32_t(starts.size()) - 1; }
  std::span<const int32_t> operator[](int32_t set) const {
    return {tiles.data() + starts[set], tiles.data() + starts[set + 1]};
  }
};

/// A phase without its addresses, or one chip's part of it with the tiles numbered from 0.
struct Traffic {
  struct Send {
    Route route;
    int32_t length = 0;
  };

  int32_t tiles = 0;
  TileSets sets;
  /// In the order of the problem's transfers.
  std::vector<Send> sends;
};

/// One for each chip if no transfer leaves its chip, and otherwise one for all.
std::vector<Traffic> trafficOf(const Problem &problem);

} // namespace tilec::timetable

#endif // TILEC_LIB_TIMETABLE_TRAFFIC_H
