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

  /// Without the fixed cost of the phase, which moves share.
  int64_t cycles() const;
};

/// Looks at a few shards only, so its time does not depend on the number of tiles.
MoveCost estimate(const Move &move, const Target &target);

/// The bytes on each link and direction of the ring of chips.
class LinkLoads {
public:
  explicit LinkLoads(const Target &target) : target(target), bytes(2 * target.chips, 0) {}

  /// A multicast to every chip from `first` to `last`.
  void add(int64_t sender, int64_t first, int64_t last, double size);
  int64_t cycles() const;

private:
  const Target &target;
  std::vector<double> bytes;
  int64_t hops = 0;
};

/// The first and the last chip that hold a shard.
std::pair<int64_t, int64_t> chipsOf(const Layout &layout, const Shard &shard, const Target &target);

/// A few shards that stand for all of a layout's.
std::vector<Shard> sampleShards(const Layout &layout, int64_t count);

} // namespace tilec

#endif // TILEC_LAYOUT_MOVECOST_H
