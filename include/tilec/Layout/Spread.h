#ifndef TILEC_LAYOUT_SPREAD_H
#define TILEC_LAYOUT_SPREAD_H

#include "tilec/Layout/Expansion.h"
#include "tilec/Layout/MoveCost.h"

namespace tilec {

/// How a weight is stored when it is not kept where kernels read it. Its shards, already in their
/// element order, are laid end to end and cut into equal pieces, one to a tile. Each use
/// multicasts them. Every chunk of every layer is cut alike, so a repeat only advances an address.
struct Spread {
  /// A shard, and where it starts in the string of pieces. With a copy for each chip, `chip` says
  /// which replicas it serves; otherwise it is -1.
  struct Slot {
    int64_t shard, chip, start;

    auto operator<=>(const Slot &) const = default;
  };

  int64_t pieceBytes = 0;
  std::vector<Slot> slots;
  /// The chip that holds each piece.
  Shape pieceChips;

  auto operator<=>(const Spread &) const = default;
};

Spread spread(const Layout &layout, bool copyPerChip, const Target &target);

struct SpreadCost {
  /// Of the multicast of one chunk.
  MoveCost move;
  int64_t pieceBytes = 0;
  /// Of one chunk, on the chip that holds most.
  int64_t chipBytes = 0;
};

SpreadCost estimateSpread(const Layout &layout, bool copyPerChip, const Target &target);

/// The multicast of one chunk. Piece i lies on holders[i], at offset 0 of the source buffer.
Expansion expand(const Spread &spread, std::span<const int32_t> holders, const Layout &layout,
                 const Target &target);

} // namespace tilec

#endif // TILEC_LAYOUT_SPREAD_H
