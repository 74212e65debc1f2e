#ifndef TILEC_LIB_LAYOUT_LINKS_H
#define TILEC_LIB_LAYOUT_LINKS_H

#include "tilec/Layout/Layout.h"

namespace tilec {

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

#endif // TILEC_LIB_LAYOUT_LINKS_H
