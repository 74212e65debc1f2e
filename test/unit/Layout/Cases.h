#ifndef TILEC_TEST_LAYOUT_CASES_H
#define TILEC_TEST_LAYOUT_CASES_H

#include "Random.h"
#include "tilec/Layout/Move.h"

namespace tilec::test {

struct Case {
  Target target;
  Layout source;
  IndexMap view;
  Layout destination;

  Move move() const { return {source, view, destination}; }
};

/// Row-major shards, on a grid whose last axis is innermost.
inline Layout cutInto(ScalarType type, const Shape &shape, const Shape &parts,
                      int64_t replicas = 1) {
  Layout layout = Layout::whole(type, shape);
  if (replicas > 1)
    layout.replicas = {{replicas, 1}};
  layout.points = replicas;
  for (size_t axis = shape.size(); axis-- > 0;) {
    layout.axes[axis].block = ceilDiv(shape[axis], parts[axis]);
    layout.axes[axis].pointStride = layout.points;
    layout.points *= layout.axes[axis].parts();
  }
  return layout;
}

/// A matrix that changes its grid, as between two operations of a model.
inline Case regridding(uint64_t seed) {
  Random random(seed);
  Shape shape = {random.between(100, 800), 16 * random.between(8, 72)};
  auto grid = [&](int64_t replicas) {
    int64_t columns = random.between(1, 8);
    Layout layout = cutInto(ScalarType::F16, shape, {64 / replicas / columns, columns}, replicas);
    layout.axes[1].block = roundUp(layout.axes[1].block, 16);
    if (random.oneIn(2)) {
      layout.axes[1].panel = 16;
      layout.order = {1, 0, 1};
    }
    return layout;
  };
  return {{.tiles = 64}, grid(1), IndexMap::identity(shape), grid(random.oneOf({1, 2, 3, 4}))};
}

} // namespace tilec::test

#endif // TILEC_TEST_LAYOUT_CASES_H
