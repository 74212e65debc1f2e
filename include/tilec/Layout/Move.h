#ifndef TILEC_LAYOUT_MOVE_H
#define TILEC_LAYOUT_MOVE_H

#include "tilec/Layout/IndexMap.h"
#include "tilec/Layout/Layout.h"
#include "tilec/Layout/Nest.h"
#include "tilec/Target/Operands.h"

namespace tilec {

/// Brings a view of a tensor from one layout into another. The source has no replicas.
struct Move {
  const Layout &source;
  const IndexMap &view;
  const Layout &destination;
  /// Where the view starts in the destination, if it is one piece of a concatenation.
  Shape offsets = {};
  /// The source is a row-major array on the host, without padding.
  bool fromHost = false;
};

/// What one shard of a move's destination is made of.
struct Contents {
  std::vector<Nest> nests;
  /// Disjoint ranges that cover all its padding. They may cover data too, so fill them first.
  std::vector<ByteRange> padding;
  /// Padding that the nests overwrite, to make whole words. Fill it afterwards.
  std::vector<Nest> overrun;
};

Contents contentsOf(const Move &move, const Shard &shard);

/// Whether a shard's contents already lie on its tile, at the same offsets.
bool isInPlace(const Move &move, const Shard &shard, const Contents &contents,
               const Target &target);
/// Whether that holds for every shard, so that the two values can share a buffer.
bool isFree(const Move &move, const Target &target);

} // namespace tilec

#endif // TILEC_LAYOUT_MOVE_H
