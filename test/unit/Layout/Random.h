#ifndef TILEC_TEST_LAYOUT_RANDOM_H
#define TILEC_TEST_LAYOUT_RANDOM_H

#include "tilec/Layout/IndexMap.h"
#include "tilec/Layout/Layout.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace tilec::test {

/// The position of a row-major element.
inline Shape positionOf(int64_t number, const Shape &extents) {
  Shape position(extents.size());
  for (size_t axis = extents.size(); axis-- > 0; number /= extents[axis])
    position[axis] = number % extents[axis];
  return position;
}

constexpr int64_t filled = -1;

/// What a view means: for each of its elements, the source's row-major element, or `filled`.
inline Shape tabulate(const IndexMap &map, const Shape &source) {
  Shape extents = map.extents(), table;
  for (int64_t number = 0, end = product(extents); number < end; ++number) {
    Shape digits = positionOf(number, extents);
    auto valueOf = [&](const Linear &linear) {
      return std::inner_product(digits.begin(), digits.end(), linear.steps.begin(), linear.offset);
    };
    int64_t element = 0;
    for (size_t axis = 0; axis < source.size(); ++axis)
      element = element * source[axis] + valueOf(map.source[axis]);
    for (const Guard &guard : map.guards)
      if (valueOf(guard.value) < 0 || valueOf(guard.value) >= guard.limit)
        element = filled;
    table.push_back(element);
  }
  return table;
}

/// Seeded shapes, views and layouts.
class Random {
public:
  explicit Random(uint64_t seed) : engine(seed) {}

  int64_t between(int64_t least, int64_t most) { return least + engine() % (most - least + 1); }
  bool oneIn(int64_t count) { return between(1, count) == 1; }
  template <typename T> T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  Shape shuffled(Shape values) {
    for (size_t i = values.size(); i > 1; --i)
      std::swap(values[i - 1], values[between(0, int64_t(i) - 1)]);
    return values;
  }

  /// Of rank 1 to 3.
  Shape shape(int64_t mostElements) {
    Shape extents(between(1, 3));
    for (int64_t &extent : extents) {
      extent = between(1, std::min<int64_t>(mostElements, 40));
      mostElements /= extent;
    }
    return shuffled(extents);
  }

  /// Another shape with as many elements.
  Shape refactored(const Shape &shape) {
    Shape extents(between(1, 3), 1);
    for (int64_t rest = product(shape), prime = 2; rest > 1; ++prime)
      for (; rest % prime == 0; rest /= prime)
        extents[between(0, std::ssize(extents) - 1)] *= prime;
    return extents;
  }

  /// A transpose, which may merge axes, and then a reshape if one map can say both.
  IndexMap reordering(const Shape &source) {
    std::vector<Shape> groups;
    for (int64_t axis : shuffled(firstIntegers(source.size()))) {
      if (groups.empty() || !oneIn(3))
        groups.emplace_back();
      groups.back().push_back(axis);
    }
    IndexMap map = IndexMap::group(source, groups);
    std::optional<IndexMap> reshape = IndexMap::reshape(map.shape(), refactored(source));
    return reshape && oneIn(2) ? compose(*reshape, map).value_or(map) : map;
  }

  IndexMap view(const Shape &source) {
    switch (between(0, 5)) {
    case 0:
      return IndexMap::identity(source);
    case 1:
      return slice(source);
    case 2:
      return broadcast(source);
    case 3:
      return window(source);
    default:
      return reordering(source);
    }
  }

  /// On at most `tiles` tiles. Only a destination has replicas, or padding that kernels read.
  Layout layout(ScalarType type, const Shape &shape, int64_t tiles, bool isDestination) {
    Layout layout{.type = type, .order = firstIntegers(shape.size())};
    layout.axes.resize(shape.size());
    auto replicate = [&] {
      if (!isDestination || !oneIn(4) || tiles < 2 * layout.points)
        return;
      layout.replicas.push_back(
          {between(2, std::min<int64_t>(4, tiles / layout.points)), layout.points});
      layout.points *= layout.replicas.back().count;
    };
    replicate();
    for (int64_t axis : shuffled(layout.order)) {
      AxisLayout &cut = layout.axes[axis];
      cut.extent = shape[axis];
      cut.chunks = layout.chunks() == 1 && oneIn(8) ? between(2, 3) : 1;
      int64_t length = ceilDiv(cut.extent, cut.chunks);
      cut.block = ceilDiv(length, between(1, std::min<int64_t>(5, tiles / layout.points)));
      if (oneIn(4)) {
        cut.panel = oneOf({8, 16});
        cut.block = roundUp(cut.block, cut.panel);
        layout.order.push_back(axis);
      }
      if (cut.chunks > 1 || (isDestination && oneIn(3)))
        cut.period = roundUp(length, cut.block);
      cut.pointStride = cut.parts() > 1 ? layout.points : 0;
      layout.points *= cut.parts();
    }
    replicate();
    if (oneIn(2))
      layout.order = shuffled(layout.order);
    verify(layout);
    return layout;
  }

private:
  /// Strided, reversed or padded.
  IndexMap slice(const Shape &source) {
    Shape shape, offsets, strides;
    for (int64_t extent : source) {
      strides.push_back(oneOf({1, 1, 1, 2, 3, -1}));
      offsets.push_back(strides.back() < 0 ? extent - 1 : between(-2, extent / 2));
      shape.push_back(between(1, extent / std::abs(strides.back()) + 2));
    }
    return IndexMap::slice(source, shape, offsets, strides);
  }

  IndexMap broadcast(const Shape &source) {
    Shape shape = source, axes = firstIntegers(source.size());
    int64_t at = between(0, std::ssize(source));
    shape.insert(shape.begin() + at, between(2, 4));
    axes.insert(axes.begin() + at, -1);
    return IndexMap::select(shape, axes, source.size());
  }

  /// A last axis of three neighbours along one of the others, with a halo of fill.
  IndexMap window(const Shape &source) {
    IndexMap map = IndexMap::identity(source);
    map.digits.push_back({3});
    for (Linear &index : map.source)
      index.steps.push_back(0);
    int64_t axis = between(0, std::ssize(source) - 1);
    map.source[axis].steps.back() = 1;
    map.source[axis].offset = -1;
    map.guards.push_back({map.source[axis], source[axis]});
    return map;
  }

  std::mt19937_64 engine;
};

} // namespace tilec::test

#endif // TILEC_TEST_LAYOUT_RANDOM_H
