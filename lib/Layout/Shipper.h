#ifndef TILEC_LIB_LAYOUT_SHIPPER_H
#define TILEC_LIB_LAYOUT_SHIPPER_H

#include "tilec/Layout/Expansion.h"

#include <map>

namespace tilec {

/// Gathers the runs and the local copies of one move, shard by shard, into an `Expansion`.
class Shipper {
public:
  struct Run {
    int32_t sender, source, destination, bytes;
  };

  /// `holders` are the tiles on which the destination buffer is in use.
  Shipper(const Target &target, const Layout &holders, int64_t longestRun);

  /// Ships runs to a set of tiles, merged where they adjoin.
  void ship(std::vector<Run> &runs, const std::vector<int32_t> &receivers, MoveBuffer into);
  void copy(const Nest &nest, const std::vector<int32_t> &tiles, MoveBuffer from, MoveBuffer into);
  /// With `shareSources`, equal runs to different shards become one multicast. `alone` says that no
  /// other move writes the destination buffer in the same phase.
  Expansion finish(bool shareSources, bool alone);

private:
  /// The runs that a tile would send to itself alone, which the exchange forbids.
  struct Homecoming {
    int32_t tile;
    MoveBuffer into;
    std::vector<Run> runs;
  };

  TransferGroup &groupFor(MoveBuffer into) { return groups[into == LandingBuffer]; }
  void append(TransferGroup &group, std::span<const Run> runs, std::span<const int32_t> receivers);
  bool echoHomecomings();
  void copyHomecoming(const Homecoming &homecoming);
  void pair(TransferGroup &group) const;

  const Target &target;
  const Layout &holders;
  int64_t longestRun;
  std::array<TransferGroup, 2> groups;
  std::vector<Homecoming> homecomings;
  /// By their buffers and strides. Copies into the landing buffer sort before those out of it.
  std::map<Shape, TileCall> copies;
};

} // namespace tilec

#endif // TILEC_LIB_LAYOUT_SHIPPER_H
