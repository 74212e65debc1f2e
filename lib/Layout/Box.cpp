#include "Box.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace tilec {

size_t Box::addLoop(int64_t count) {
  cells.resize(cells.size() + pitch, 0);
  cells[cells.size() - pitch] = count;
  return loops() - 1;
}

void Box::add(size_t column, size_t other, int64_t factor) {
  if (factor == 0)
    return;
  for (size_t row = 1; row < cells.size(); row += pitch)
    cells[row + column] += factor * cells[row + other];
}

void Box::clear(size_t column) {
  for (size_t row = 1; row < cells.size(); row += pitch)
    cells[row + column] = 0;
}

std::pair<int64_t, int64_t> Box::range(size_t column) const {
  int64_t low = base(column), high = low;
  for (size_t loop = 0, end = loops(); loop < end; ++loop) {
    int64_t span = step(loop, column) * (count(loop) - 1);
    (span < 0 ? low : high) += span;
  }
  return {low, high};
}

Box Box::cross(const Box &inner) const {
  Box both(*this);
  for (size_t cell = 1; cell < pitch; ++cell)
    both.cells[cell] += inner.cells[cell];
  both.cells.insert(both.cells.end(), inner.cells.begin() + ptrdiff_t(pitch), inner.cells.end());
  return both;
}

Box Box::cut(size_t loop, int64_t count) {
  Box rest(*this);
  size_t row = (loop + 1) * pitch;
  cells[row] = count;
  rest.cells[row] -= count;
  for (size_t cell = 1; cell < pitch; ++cell)
    rest.cells[cell] += count * cells[row + cell];
  return rest;
}

void Box::stripMine(size_t loop, int64_t inner) {
  size_t row = (loop + 1) * pitch;
  cells.insert(cells.begin() + ptrdiff_t(row), pitch, 0);
  cells[row] = cells[row + pitch] / inner;
  cells[row + pitch] = inner;
  for (size_t cell = 1; cell < pitch; ++cell)
    cells[row + cell] = inner * cells[row + pitch + cell];
}

namespace {

/// The loop to cut so that a remainder stops wrapping, and for how many iterations it does not.
struct Wrap {
  size_t loop;
  int64_t step, safeIterations;
};

std::optional<Wrap> findWrap(const Box &box, size_t column, int64_t divisor) {
  int64_t low = box.base(column) - floorDiv(box.base(column), divisor) * divisor, high = low;
  Wrap wrap{0, 0, 0};
  for (size_t loop = 0, end = box.loops(); loop < end; ++loop) {
    if (box.count(loop) == 1 || box.step(loop, column) == 0)
      continue;
    int64_t step = box.step(loop, column) % divisor;
    (step < 0 ? low : high) += step * (box.count(loop) - 1);
    if (std::abs(step) > std::abs(wrap.step))
      wrap = {loop, step, 0};
  }
  if (low >= 0 && high < divisor)
    return std::nullopt;
  (wrap.step < 0 ? low : high) -= wrap.step * (box.count(wrap.loop) - 1);
  if (low >= 0 && high < divisor)
    wrap.safeIterations = 1 + (wrap.step < 0 ? low : divisor - 1 - high) / std::abs(wrap.step);
  return wrap;
}

void splitColumn(Box &box, size_t column, int64_t divisor, size_t quotient) {
  box.base(quotient) = floorDiv(box.base(column), divisor);
  for (size_t loop = 0, end = box.loops(); loop < end; ++loop)
    box.step(loop, quotient) = box.step(loop, column) ? box.step(loop, column) / divisor : 0;
  box.add(column, quotient, -divisor);
}

enum class Side { Below, Inside, Above, Across };

Side sideOf(int64_t low, int64_t high, int64_t limit) {
  if (high < 0)
    return Side::Below;
  if (low >= limit)
    return Side::Above;
  return low >= 0 && high < limit ? Side::Inside : Side::Across;
}

/// Cuts the widest loop after the iterations that lie on the same side as its first.
Box cutAtBound(Box &box, size_t column, int64_t limit) {
  auto spanOf = [&](size_t loop) { return box.step(loop, column) * (box.count(loop) - 1); };
  size_t widest = 0;
  for (size_t loop = 1; loop < box.loops(); ++loop)
    if (std::abs(spanOf(loop)) > std::abs(spanOf(widest)))
      widest = loop;
  auto [low, high] = box.range(column);
  (spanOf(widest) < 0 ? low : high) -= spanOf(widest);

  int64_t step = box.step(widest, column), same = 1, different = box.count(widest);
  Side first = sideOf(low, high, limit);
  while (first != Side::Across && different - same > 1) {
    int64_t middle = std::midpoint(same, different), shift = (middle - 1) * step;
    (sideOf(low + shift, high + shift, limit) == first ? same : different) = middle;
  }
  return box.cut(widest, same);
}

} // namespace

bool divide(Boxes &boxes, size_t column, int64_t divisor, size_t quotient, size_t most) {
  for (size_t i = 0; i < boxes.size(); ++i) {
    while (std::optional<Wrap> wrap = findWrap(boxes[i], column, divisor)) {
      int64_t count = boxes[i].count(wrap->loop);
      int64_t period = divisor / std::gcd(wrap->step, divisor);
      // Peeling up to the first wrap aligns the rest, which keeps runs whole.
      bool peelingAligns =
          divisor % wrap->step == 0 && wrap->safeIterations > 0 && wrap->safeIterations < period;
      if (count <= period || peelingAligns)
        boxes.push_back(boxes[i].cut(wrap->loop, std::max<int64_t>(wrap->safeIterations, 1)));
      else if (count % period)
        boxes.push_back(boxes[i].cut(wrap->loop, count - count % period));
      else
        boxes[i].stripMine(wrap->loop, period);
      if (boxes.size() > most)
        return false;
    }
    splitColumn(boxes[i], column, divisor, quotient);
  }
  return true;
}

Boxes clip(Boxes &boxes, size_t column, int64_t limit) {
  Boxes outside;
  size_t kept = 0;
  for (size_t i = 0; i < boxes.size(); ++i) {
    auto side = [&] {
      auto [low, high] = boxes[i].range(column);
      return sideOf(low, high, limit);
    };
    while (side() == Side::Across)
      boxes.push_back(cutAtBound(boxes[i], column, limit));
    if (side() != Side::Inside)
      outside.push_back(std::move(boxes[i]));
    else
      std::swap(boxes[kept++], boxes[i]);
  }
  boxes.erase(boxes.begin() + ptrdiff_t(kept), boxes.end());
  return outside;
}

} // namespace tilec
