#ifndef TILEC_LIB_LAYOUT_DELIVERY_H
#define TILEC_LIB_LAYOUT_DELIVERY_H

#include "tilec/Layout/Move.h"

namespace tilec {

/// How one nest of a shard travels. The exchange has no strides and moves whole words, so a nest
/// of short or misaligned runs lands in a buffer of its own, and the receiver unpacks it.
struct Shipment {
  /// Each run is a transfer: to the landing buffer if there is an `unpack`, else to the
  /// destination.
  Nest transfers;
  /// From the landing buffer to the destination.
  std::vector<Nest> unpack;
};

/// How one shard of a move's destination gets its contents.
struct ShardDelivery {
  /// As in `Contents`.
  std::vector<ByteRange> padding;
  std::vector<Nest> overrun;
  /// From the source's shard on the same tile.
  std::vector<Nest> localCopies;
  std::vector<Shipment> shipments;
  int64_t landingBytes = 0;
  bool inPlace = false;
};

/// Without `copiesOwn`, what a tile has from itself is a shipment like any other, if it can be.
ShardDelivery planDelivery(const Move &move, const Shard &shard, const Target &target,
                           bool copiesOwn = true);

/// The most bytes of one transfer. Where each tile sends and receives a few long runs, no timetable
/// keeps all of them busy, so those are cut finer than the machine asks.
int64_t longestRun(const Move &move, const Target &target);

/// A shard that is neither the first nor the last, and is misaligned if any is.
Shard typicalShard(const Move &move);

/// Where both sides of every tile are busy, a timetable cannot keep them all at work: on the
/// benchmark's models it takes about an eighth longer than its load.
constexpr int64_t withScatterIdling(int64_t load) { return load + load / 8; }

} // namespace tilec

#endif // TILEC_LIB_LAYOUT_DELIVERY_H
