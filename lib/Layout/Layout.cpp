#include "tilec/Layout/Layout.h"
#include "tilec/Support/Limits.h"

#include <algorithm>

namespace tilec {

Layout Layout::whole(ScalarType type, const Shape &shape) {
  Layout layout{.type = type};
  for (int64_t extent : shape) {
    layout.order.push_back(int64_t(layout.axes.size()));
    layout.axes.push_back({.extent = extent, .block = extent});
  }
  return layout;
}

Shape Layout::shape() const {
  Shape result;
  result.reserve(axes.size());
  for (const AxisLayout &axis : axes)
    result.push_back(axis.extent);
  return result;
}

Storage Layout::storage() const {
  Storage storage{Shape(axes.size(), 0), Shape(axes.size(), 0)};
  int64_t bytes = sizeOf(type);
  for (size_t i = order.size(); i-- > 0;) {
    const AxisLayout &axis = axes[order[i]];
    if (storage.strides[order[i]]) {
      storage.panelStrides[order[i]] = bytes;
      bytes *= ceilDiv(axis.block, axis.panel);
    } else {
      storage.strides[order[i]] = bytes;
      bytes = roundUp(bytes * (axis.panel ? axis.panel : axis.block), 8);
    }
  }
  storage.chunkBytes = roundUp(bytes, 8);
  return storage;
}

int64_t Layout::bytes() const { return storage().chunkBytes * (serial ? 1 : chunks()); }

int64_t Layout::chunks() const {
  int64_t count = 1;
  for (const AxisLayout &axis : axes)
    count *= axis.chunks;
  return count;
}

int64_t Layout::shardCount() const {
  int64_t count = 1;
  for (const AxisLayout &axis : axes)
    count *= axis.parts();
  return count;
}

int64_t Layout::replicaCount() const {
  int64_t count = 1;
  for (const Replicas &axis : replicas)
    count *= axis.count;
  return count;
}

Shard Layout::shard(int64_t number) const {
  Shard shard{Shape(axes.size()), 0};
  for (size_t axis = axes.size(); axis-- > 0; number /= axes[axis].parts()) {
    shard.parts[axis] = number % axes[axis].parts();
    shard.point += shard.parts[axis] * axes[axis].pointStride;
  }
  return shard;
}

bool Layout::isPadded() const {
  return std::ranges::any_of(
      axes, [](const AxisLayout &axis) { return axis.period * axis.chunks > axis.extent; });
}

Layout Layout::firstChunk() const {
  Layout chunk = *this;
  chunk.serial = false;
  for (AxisLayout &axis : chunk.axes) {
    if (axis.period)
      axis.extent = axis.period;
    axis.period = 0;
    axis.chunks = 1;
  }
  return chunk;
}

Layout Layout::stacked(int64_t count) const {
  Layout stack = *this;
  stack.axes.insert(stack.axes.begin(), {.extent = count, .block = count});
  // Only the innermost axis is padded to 8 bytes, so a scalar needs one to start its own word.
  if (axes.empty())
    stack.axes[0].panel = 1;
  for (int64_t &axis : stack.order)
    ++axis;
  stack.order.insert(stack.order.begin(), axes.empty() ? 2 : 1, 0);
  return stack;
}

std::optional<Layout> Layout::row() const {
  if (axes.empty() || chunks() > 1 || order.empty())
    return std::nullopt;
  Layout one = *this;
  one.axes.erase(one.axes.begin());
  std::erase(one.order, 0);
  for (int64_t &axis : one.order)
    --axis;
  bool isStack = one.stacked(axes[0].extent) == *this && one.bytes() * axes[0].extent == bytes();
  return isStack ? std::optional(one) : std::nullopt;
}

int32_t Layout::tileOf(int64_t point, const Target &target) const {
  if (points <= target.tiles)
    return int32_t(chip * target.tiles + firstTile + point);
  int64_t perChip = std::min(target.tiles, roundUp(ceilDiv(points, target.chips), 2));
  return int32_t(point / perChip * target.tiles + point % perChip);
}

std::vector<int32_t> Layout::tilesOf(const Shard &shard, const Target &target) const {
  std::vector<int32_t> tiles(replicaCount());
  for (size_t replica = 0; replica < tiles.size(); ++replica) {
    int64_t point = shard.point, rest = int64_t(replica);
    for (const Replicas &axis : replicas) {
      point += rest % axis.count * axis.pointStride;
      rest /= axis.count;
    }
    tiles[replica] = tileOf(point, target);
  }
  std::ranges::sort(tiles);
  return tiles;
}

bool Layout::fillsPairs(const Target &target) const {
  return target.tiles % 2 == 0 && std::ranges::any_of(replicas, [](const Replicas &axis) {
           return axis.pointStride == 1 && axis.count % 2 == 0;
         });
}

size_t hashOf(const Layout &layout) {
  size_t hash = size_t(layout.type) * 2 + layout.serial;
  auto mix = [&](std::initializer_list<int64_t> values) {
    for (int64_t value : values)
      hash = (hash ^ size_t(value)) * 0x100000001b3;
  };
  for (const AxisLayout &axis : layout.axes)
    mix({axis.extent, axis.block, axis.pointStride, axis.panel, axis.period});
  for (int64_t axis : layout.order)
    mix({axis});
  mix({layout.points, layout.chip, layout.firstTile});
  return hash;
}

void verify(const Layout &layout) {
  int64_t lastPoint = 0, chunkedAxes = 0, elements = 8;
  for (size_t i = 0; i < layout.axes.size(); ++i) {
    const AxisLayout &axis = layout.axes[i];
    if (std::min({axis.extent, axis.block, axis.chunks}) < 1 ||
        std::min({axis.pointStride, axis.panel, axis.period}) < 0)
      fail("axis {} has a size below 1 or a negative stride", i);
    if (axis.period ? checkedMul(axis.period, axis.chunks) < axis.extent : axis.chunks > 1)
      fail("the chunks of axis {} do not cover its {} elements", i, axis.extent);
    if (axis.parts() > 1 && axis.pointStride == 0)
      fail("the parts of axis {} share a tile", i);
    int64_t uses = std::ranges::count(layout.order, i), wanted = axis.panel ? 2 : 1;
    if (uses != wanted && (uses || axis.block > 1 || axis.panel))
      fail("the order must name axis {} {}", i, axis.panel ? "twice" : "once");
    lastPoint = checkedAdd(lastPoint, checkedMul(axis.parts() - 1, axis.pointStride));
    elements = checkedMul(elements, checkedMul(checkedAdd(axis.block, axis.panel), axis.chunks));
    chunkedAxes += axis.chunks > 1;
  }
  for (int64_t axis : layout.order)
    if (axis < 0 || axis >= std::ssize(layout.axes))
      fail("the order names axis {}, of {}", axis, layout.axes.size());
  for (const Replicas &axis : layout.replicas) {
    if (axis.count < 1 || axis.pointStride < 1)
      fail("replicas need a count and a stride of at least 1");
    lastPoint = checkedAdd(lastPoint, checkedMul(axis.count - 1, axis.pointStride));
  }
  checkRange("its chip", layout.chip, 0, limits::chips - 1);
  if (layout.firstTile < 0 || layout.firstTile % 2)
    fail("its first tile must be even, and not negative");
  if (chunkedAxes > 1)
    fail("only one axis may have chunks");
  if (lastPoint >= layout.points)
    fail("a shard lies at point {}, on a grid of {}", lastPoint, layout.points);
}

} // namespace tilec
