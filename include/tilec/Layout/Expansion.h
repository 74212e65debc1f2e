#ifndef TILEC_LAYOUT_EXPANSION_H
#define TILEC_LAYOUT_EXPANSION_H

#include "tilec/Layout/Move.h"
#include "tilec/Package/Program.h"

namespace tilec {

/// The buffer numbers in an `Expansion`, which its user replaces by real ones.
enum MoveBuffer : int32_t { SourceBuffer, DestinationBuffer, LandingBuffer };

/// A move as the tiles do it: fills, then one phase, then copies.
struct Expansion {
  std::vector<TileCall> fills;
  std::vector<TransferGroup> groups;
  std::vector<TileCall> copies;
  int64_t landingBytes = 0;
};

/// `fill` is the bits of the element that goes in the padding.
/// With `isOnEveryTile`, tiles outside its layout have the destination too, and may be written.
Expansion expand(const Move &move, uint64_t fill, const Target &target, bool isOnEveryTile = true);

/// The runs through which the host sends a view of a port into a layout.
std::vector<HostRun> hostRunsTo(const Layout &layout, const IndexMap &view, const Shape &portShape,
                                const Target &target);

/// Writes one shard, all chunks, of a view of a host tensor. Bytes that hold no data get `fill`.
void writeShard(const Move &move, const Shard &shard, const std::byte *tensor, uint64_t fill,
                std::span<std::byte> out);

} // namespace tilec

#endif // TILEC_LAYOUT_EXPANSION_H
