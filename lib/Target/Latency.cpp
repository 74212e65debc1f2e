#include "tilec/Target/Latency.h"

#include <algorithm>

namespace tilec {
namespace {

constexpr int tilesInLane = 46, rows = tilesInLane / 2;

struct Lane {
  constexpr explicit Lane(int lane)
      : half(lane / 16), column(std::min(lane / 2, 15 - lane / 2)), side(lane % 2) {}

  int half;
  /// Counted from the edge of its half.
  int column;
  int side;
};

constexpr int crossing(Lane from, Lane to, int parity) {
  int tap = std::array{1, 2, 5, 4}[2 * (to.half ^ to.side) + parity];
  int across = 6 * (to.column - from.column - (from.half ^ from.side)) + tap;
  return 23 + 16 * (from.half > to.half) + (5 - 2 * to.half) * (from.column - to.column) +
         std::max(across, -across);
}

} // namespace

constinit const Latencies::Crossings Latencies::crossings = [] {
  Crossings table = {};
  for (int lane = 0; lane < lanes; ++lane)
    for (int tap = 0; tap < taps; ++tap) {
      auto to = [&](int parity) { return crossing(Lane(lane), Lane(tap / 2), parity); };
      table[false][lane][tap] = to(tap % 2);
      table[true][lane][tap] = std::max(to(0), to(1));
    }
  return table;
}();

Latencies::Latencies(const Target &target) {
  places.reserve(target.totalTiles());
  for (int64_t chip = 0; chip < target.chips; ++chip)
    for (int tile = 0; tile < target.tiles; ++tile) {
      // A lane's tiles are numbered down one side of a column, and up the other.
      int lane = tile / tilesInLane % lanes, pair = tile % tilesInLane / 2;
      int row = Lane(lane).side ? rows - 1 - pair : pair;
      places.push_back({uint8_t(2 * lane + tile % 2), uint8_t(2 * row)});
    }
}

} // namespace tilec
