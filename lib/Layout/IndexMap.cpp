#include "tilec/Layout/IndexMap.h"

#include "Digits.h"

#include <algorithm>

namespace tilec {

namespace {

std::vector<Linear *> expressionsOf(IndexMap &map) {
  std::vector<Linear *> all;
  all.reserve(MapColumns::countFor(map));
  for (Linear &index : map.source)
    all.push_back(&index);
  for (Guard &guard : map.guards)
    all.push_back(&guard.value);
  return all;
}

bool staysBelow(const Linear &value, const Shape &extents, int64_t limit) {
  auto [low, high] = value.range(extents);
  return low >= 0 && high < limit;
}

bool isIdle(const IndexMap &map, size_t digit) {
  auto ignores = [&](const Linear &value) { return value.steps[digit] == 0; };
  return std::ranges::all_of(map.source, ignores) &&
         std::ranges::all_of(map.guards, ignores, &Guard::value);
}

/// The digits that an index uses, by rising step.
std::vector<size_t> digitsBySignificance(const Linear &index) {
  std::vector<size_t> used;
  for (size_t digit = 0; digit < index.steps.size(); ++digit)
    if (index.steps[digit])
      used.push_back(digit);
  std::ranges::sort(used, {}, [&](size_t digit) { return std::abs(index.steps[digit]); });
  return used;
}

IndexMap withOneDigitAnAxis(const Shape &shape, size_t sourceRank) {
  IndexMap map;
  for (int64_t extent : shape)
    map.digits.push_back({extent});
  map.source.assign(sourceRank, Linear{0, Shape(shape.size(), 0)});
  return map;
}

} // namespace

std::pair<int64_t, int64_t> Linear::range(const Shape &extents) const {
  int64_t low = offset, high = offset;
  for (size_t digit = 0; digit < steps.size(); ++digit) {
    int64_t &end = steps[digit] < 0 ? low : high;
    end = checkedAdd(end, checkedMul(steps[digit], extents[digit] - 1));
  }
  return {low, high};
}

IndexMap IndexMap::identity(const Shape &shape) { return slice(shape, shape, Shape(shape.size())); }

IndexMap IndexMap::select(const Shape &shape, const Shape &axes, size_t sourceRank) {
  IndexMap map = withOneDigitAnAxis(shape, sourceRank);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (axes[axis] >= 0)
      map.source[axes[axis]].steps[axis] = 1;
  map.simplify();
  return map;
}

IndexMap IndexMap::slice(const Shape &sourceShape, const Shape &shape, const Shape &offsets,
                         const Shape &strides) {
  IndexMap map = withOneDigitAnAxis(shape, shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    map.source[axis].offset = offsets[axis];
    map.source[axis].steps[axis] = strides.empty() ? 1 : strides[axis];
    map.guards.push_back({map.source[axis], sourceShape[axis]});
  }
  map.simplify();
  return map;
}

IndexMap IndexMap::group(const Shape &sourceShape, const std::vector<Shape> &groups) {
  IndexMap map;
  map.source.resize(sourceShape.size());
  for (const Shape &axes : groups) {
    map.digits.emplace_back();
    for (size_t axis : axes) {
      map.digits.back().push_back(sourceShape[axis]);
      for (size_t other = 0; other < sourceShape.size(); ++other)
        map.source[other].steps.push_back(other == axis);
    }
  }
  map.simplify();
  return map;
}

std::optional<IndexMap> IndexMap::reshape(const Shape &sourceShape, const Shape &shape) {
  IndexMap flatten = group(sourceShape, {firstIntegers(sourceShape.size())});
  IndexMap unflatten = withOneDigitAnAxis(shape, 1);
  unflatten.source[0].steps = rowMajorStrides(shape);
  return compose(unflatten, flatten);
}

Shape IndexMap::shape() const {
  Shape result;
  for (const Shape &axis : digits)
    result.push_back(product(axis));
  return result;
}

Shape IndexMap::extents() const {
  Shape result;
  for (const Shape &axis : digits)
    result.insert(result.end(), axis.begin(), axis.end());
  return result;
}

bool IndexMap::isIdentity(const Shape &sourceShape) const {
  return digits.size() == sourceShape.size() && *this == identity(sourceShape);
}

bool IndexMap::isBroadcast(size_t axis) const {
  size_t digit = firstDigit(axis);
  for (size_t end = digit + digits[axis].size(); digit < end; ++digit)
    if (!isIdle(*this, digit))
      return false;
  return true;
}

size_t IndexMap::firstDigit(size_t axis) const {
  size_t digit = 0;
  for (size_t earlier = 0; earlier < axis; ++earlier)
    digit += digits[earlier].size();
  return digit;
}

bool IndexMap::varies(const Linear &value, size_t axis) const {
  return std::ranges::any_of(std::span(value.steps).subspan(firstDigit(axis), digits[axis].size()),
                             std::identity());
}

IndexMap IndexMap::withoutBroadcasts(size_t firstAxis) const {
  IndexMap map = *this;
  for (size_t axis = firstAxis; axis < digits.size(); ++axis)
    if (isBroadcast(axis))
      std::ranges::fill(map.digits[axis], 1);
  map.simplify();
  return map;
}

int64_t IndexMap::broadcastFactor() const {
  Shape all = extents();
  int64_t factor = 1;
  for (size_t digit = 0; digit < all.size(); ++digit)
    if (isIdle(*this, digit))
      factor *= all[digit];
  return factor;
}

bool IndexMap::isInjective() const {
  Shape all = extents();
  std::vector<bool> recoverable(all.size(), false);
  for (const Linear &index : source) {
    int64_t reach = 0;
    for (size_t digit : digitsBySignificance(index)) {
      if (std::abs(index.steps[digit]) <= reach)
        return false;
      reach += std::abs(index.steps[digit]) * (all[digit] - 1);
      recoverable[digit] = true;
    }
  }
  return std::ranges::count(recoverable, false) == 0;
}

bool IndexMap::fits(const Shape &sourceShape) const {
  if (source.size() != sourceShape.size())
    return false;
  for (size_t axis = 0; axis < source.size() && guards.empty(); ++axis)
    if (!staysBelow(source[axis], extents(), sourceShape[axis]))
      return false;
  return true;
}

IndexMap IndexMap::stacked(int64_t count) const {
  IndexMap map = *this;
  map.source.insert(map.source.begin(), {0, Shape(extents().size(), 0)});
  map.digits.insert(map.digits.begin(), Shape{count});
  for (Linear *expression : expressionsOf(map))
    expression->steps.insert(expression->steps.begin(), expression == map.source.data());
  map.simplify();
  return map;
}

void IndexMap::simplify() {
  Shape all = extents();
  std::vector<Guard> needed;
  for (Guard &guard : guards)
    if (!staysBelow(guard.value, all, guard.limit) && !std::ranges::count(needed, guard))
      needed.push_back(std::move(guard));
  guards = std::move(needed);

  std::vector<Linear *> expressions = expressionsOf(*this);
  size_t from = 0, to = 0;
  for (Shape &axis : digits) {
    Shape kept;
    for (int64_t extent : axis) {
      size_t digit = from++;
      if (extent == 1)
        continue;
      auto continues = [&](Linear *e) { return e->steps[to - 1] == e->steps[digit] * extent; };
      if (!kept.empty() && std::ranges::all_of(expressions, continues)) {
        kept.back() *= extent;
      } else {
        kept.push_back(extent);
        ++to;
      }
      for (Linear *expression : expressions)
        expression->steps[to - 1] = expression->steps[digit];
    }
    axis = std::move(kept);
  }
  for (Linear *expression : expressions)
    expression->steps.resize(to);
}

std::optional<IndexMap> compose(const IndexMap &outer, const IndexMap &inner) {
  // The columns are the outer map's expressions, the inner map's, and one to spare.
  size_t outerCount = MapColumns::countFor(outer);
  MapColumns columns{outerCount, outerCount + MapColumns::countFor(inner)};
  Boxes boxes(1, Box(columns.scratch + 1));
  addOffsets(boxes[0], outer, {0, columns.scratch});
  addOffsets(boxes[0], inner, columns);
  IndexMap map = outer;
  std::vector<Linear *> expressions = expressionsOf(map);
  for (int64_t extent : outer.extents()) {
    size_t loop = boxes[0].addLoop(extent);
    for (size_t i = 0; i < outerCount; ++i)
      boxes[0].step(loop, i) = expressions[i]->steps[loop];
  }
  for (size_t axis = 0; axis < inner.digits.size(); ++axis)
    if (!addDigits(boxes, inner, axis, axis, columns, /*most=*/1))
      return std::nullopt;

  const Box &box = boxes[0];
  auto read = [&](size_t column) {
    Linear value{box.base(column), {}};
    for (size_t loop = 0; loop < box.loops(); ++loop)
      value.steps.push_back(box.step(loop, column));
    return value;
  };
  size_t loop = 0;
  for (Shape &axis : map.digits) {
    Shape finer;
    for (int64_t extent : axis)
      do
        finer.push_back(box.count(loop++));
      while ((extent /= finer.back()) > 1);
    axis = std::move(finer);
  }
  for (size_t i = 0; i < outer.guards.size(); ++i)
    map.guards[i].value = read(outer.source.size() + i);
  map.source.clear();
  for (size_t i = 0; i < inner.source.size(); ++i)
    map.source.push_back(read(outerCount + i));
  for (size_t i = 0; i < inner.guards.size(); ++i)
    map.guards.push_back({read(outerCount + inner.source.size() + i), inner.guards[i].limit});
  map.simplify();
  return map;
}

std::optional<IndexMap> invert(const IndexMap &map, const Shape &sourceShape) {
  Shape extents = map.extents();
  if (!map.guards.empty() || product(extents) != product(sourceShape))
    return std::nullopt;

  IndexMap inverse;
  std::vector<size_t> order;
  for (size_t axis = 0; axis < sourceShape.size(); ++axis) {
    std::vector<size_t> used = digitsBySignificance(map.source[axis]);
    int64_t reach = 1;
    for (size_t digit : used) {
      if (map.source[axis].steps[digit] != reach)
        return std::nullopt;
      reach *= extents[digit];
    }
    if (reach != sourceShape[axis] || map.source[axis].offset)
      return std::nullopt;
    order.insert(order.end(), used.rbegin(), used.rend());
    Shape &digits = inverse.digits.emplace_back();
    for (size_t i = used.size(); i-- > 0;)
      digits.push_back(extents[used[i]]);
  }

  size_t digit = 0;
  for (const Shape &axis : map.digits) {
    Linear &index = inverse.source.emplace_back(Linear{0, Shape(order.size(), 0)});
    for (int64_t weight : rowMajorStrides(axis)) {
      auto position = std::ranges::find(order, digit++);
      if (position == order.end())
        return std::nullopt;
      index.steps[position - order.begin()] = weight;
    }
  }
  inverse.simplify();
  return inverse;
}

} // namespace tilec
