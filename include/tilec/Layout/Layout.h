#ifndef TILEC_LAYOUT_LAYOUT_H
#define TILEC_LAYOUT_LAYOUT_H

#include "tilec/Support/Arithmetic.h"
#include "tilec/Support/ScalarType.h"
#include "tilec/Target/Target.h"

#include <functional>

#include <optional>

namespace tilec {

/// How one axis is cut. Index i lies in chunk i / period; what remains, r, lies in part r / block
/// at the local position r % block.
struct AxisLayout {
  int64_t extent = 1;
  int64_t block = 1;
  /// How far apart neighbouring parts lie on the grid.
  int64_t pointStride = 0;
  /// If not 0, local positions are stored as (position / panel, position % panel).
  int64_t panel = 0;
  /// If not 0, kernels read the axis up to chunks × period, so its padding must hold the fill.
  int64_t period = 0;
  int64_t chunks = 1;

  int64_t parts() const { return ceilDiv(period ? period : extent, block); }
  auto operator<=>(const AxisLayout &) const = default;
};

/// A grid axis along which a shard is repeated.
struct Replicas {
  int64_t count = 1, pointStride = 0;

  auto operator<=>(const Replicas &) const = default;
};

/// Where a shard's elements lie, in bytes.
struct Storage {
  /// For each axis: a step inside a panel (or along an axis without panels), and between panels.
  Shape strides, panelStrides;
  int64_t chunkBytes = 0;
};

/// One of a layout's distinct shards.
struct Shard {
  /// Its part along each axis.
  Shape parts;
  /// Where its first replica lies.
  int64_t point = 0;
};

/// How a tensor lies on tiles. Shards sit at the points of a grid, which `tileOf` places.
struct Layout {
  ScalarType type = ScalarType::F32;
  std::vector<AxisLayout> axes;
  /// The axes of a shard, outermost first. An axis with panels appears twice, and one of extent 1
  /// may be absent. The innermost is padded to 8 bytes.
  Shape order;
  std::vector<Replicas> replicas;
  /// The size of the grid.
  int64_t points = 1;
  /// Whether a tile holds one chunk at a time, and not all of them.
  bool serial = false;
  /// Where the grid lies, if one chip holds it. The first tile is even.
  int64_t chip = 0, firstTile = 0;

  /// The whole tensor on one tile, in row-major order.
  static Layout whole(ScalarType type, const Shape &shape);

  Shape shape() const;
  Storage storage() const;
  /// What a tile holds at once.
  int64_t bytes() const;
  int64_t chunks() const;
  int64_t shardCount() const;
  int64_t replicaCount() const;
  Shard shard(int64_t number) const;
  /// Whether some position that kernels read lies past the tensor's end.
  bool isPadded() const;
  /// The first chunk, as a tensor whose padding counts as data.
  Layout firstChunk() const;

  /// `count` tensors of this layout, end to end on each tile, as one with a new first axis. It must
  /// have no chunks.
  Layout stacked(int64_t count) const;
  /// The reverse, if the first axis is whole and outermost.
  std::optional<Layout> row() const;

  /// A grid that outgrows one chip is spread evenly over all of them.
  int32_t tileOf(int64_t point, const Target &target) const;
  /// The tiles that hold a shard, ascending.
  std::vector<int32_t> tilesOf(const Shard &shard, const Target &target) const;
  /// Whether each shard's replicas fill whole pairs of tiles.
  bool fillsPairs(const Target &target) const;

  auto operator<=>(const Layout &) const = default;
};

size_t hashOf(const Layout &layout);

/// Throws unless the layout's numbers make sense together.
void verify(const Layout &layout);

} // namespace tilec

#endif // TILEC_LAYOUT_LAYOUT_H
