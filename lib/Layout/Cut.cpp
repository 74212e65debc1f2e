#include "tilec/Layout/Cut.h"

#include <algorithm>
#include <utility>

namespace tilec {
namespace {

/// Writes one digit of an axis as three, whose middle one counts the items. Returns that one's
/// place among the axis's digits.
std::optional<size_t> isolateItems(IndexMap &view, Cut cut, int64_t items) {
  Shape &digits = view.digits[cut.axis];
  int64_t weight = 1;
  for (size_t own = digits.size(); own-- > 0; weight *= digits[own]) {
    if (cut.stride % weight || weight * digits[own] % (cut.stride * items))
      continue;
    int64_t low = cut.stride / weight;
    auto digit = ptrdiff_t(view.firstDigit(cut.axis) + own);
    digits[own] /= low * items;
    digits.insert(digits.begin() + ptrdiff_t(own) + 1, {items, low});
    auto split = [&](Linear &value) {
      int64_t step = value.steps[digit];
      value.steps.insert(value.steps.begin() + digit, {step * low * items, step * low});
    };
    std::ranges::for_each(view.source, split);
    for (Guard &guard : view.guards)
      split(guard.value);
    return own + 1;
  }
  return std::nullopt;
}

/// Whether the index, less its item's own step, stays inside the first item.
/// Steps of whole periods do not change the item.
bool staysInItem(const IndexMap &view, Linear index, size_t digit, int64_t items) {
  int64_t stride = std::exchange(index.steps[digit], 0), period = stride * items;
  Shape extents = view.extents();
  for (int64_t &step : index.steps)
    step = step % period ? step : 0;
  index.offset %= period;
  auto [low, high] = index.range(extents);
  return low >= 0 && high < stride;
}

/// The same where there is one period. A padded window then stays inside wherever its guards hold.
bool staysInOnlyItem(const IndexMap &view, Linear index, size_t digit) {
  int64_t stride = std::exchange(index.steps[digit], 0);
  if (auto [low, high] = index.range(view.extents()); low >= 0 && high < stride)
    return true;
  // Take out each guarded value as often as the index holds it, and put its range in its place.
  int64_t high = 0;
  for (const auto &[value, limit] : view.guards) {
    size_t first = std::ranges::find_if(value.steps, std::identity()) - value.steps.begin();
    int64_t factor = first < value.steps.size() ? index.steps[first] / value.steps[first] : 0;
    if (factor <= 0)
      continue;
    index.offset -= factor * value.offset;
    for (size_t other = 0; other < index.steps.size(); ++other)
      index.steps[other] -= factor * value.steps[other];
    high += factor * (limit - 1);
  }
  auto [least, most] = index.range(view.extents());
  return least >= 0 && high + most < stride;
}

} // namespace

Shape divisorsOf(int64_t extent) {
  Shape divisors;
  for (int64_t small = 1; small * small <= extent; ++small)
    if (extent % small == 0)
      divisors.insert(divisors.end(), {small, extent / small});
  std::ranges::sort(divisors);
  divisors.erase(std::ranges::unique(divisors).begin(), divisors.end());
  return divisors;
}

std::optional<CutView> CutView::of(const IndexMap &view, const Shape &sourceShape, Cut cut,
                                   int64_t items) {
  CutView result;
  result.view = view;
  std::optional<size_t> own = isolateItems(result.view, cut, items);
  if (!own)
    return std::nullopt;
  result.axis = cut.axis;
  result.ownDigit = *own;
  result.items = items;

  size_t digit = result.view.firstDigit(cut.axis) + *own;
  if (std::ranges::any_of(result.view.guards, [&](const Guard &g) { return g.value.steps[digit]; }))
    return std::nullopt;
  for (size_t axis = 0; axis < sourceShape.size(); ++axis) {
    const Linear &index = result.view.source[axis];
    int64_t stride = index.steps[digit];
    if (stride == 0)
      continue;
    if (result.source || stride < 0 || sourceShape[axis] % (stride * items))
      return std::nullopt;
    result.isOutermost = sourceShape[axis] == stride * items;
    if (!(result.isOutermost ? staysInOnlyItem(result.view, index, digit)
                             : staysInItem(result.view, index, digit, items)))
      return std::nullopt;
    result.source = {axis, stride};
  }
  return result;
}

IndexMap CutView::narrowed(int64_t count) const {
  IndexMap narrow = view;
  narrow.digits[axis][ownDigit] = count;
  if (source && !isOutermost) {
    Linear &index = narrow.source[source->axis];
    int64_t period = source->stride * items, shorter = source->stride * count;
    for (int64_t &step : index.steps)
      step = step % period ? step : step / period * shorter;
    index.offset = index.offset / period * shorter + index.offset % period;
  }
  narrow.simplify();
  return narrow;
}

std::pair<IndexMap, IndexMap> factorOutBroadcasts(const IndexMap &view) {
  IndexMap distinct = view, broadcast{view.digits};
  size_t digits = view.extents().size();
  for (size_t axis = 0; axis < view.digits.size(); ++axis) {
    Linear &index = broadcast.source.emplace_back(Linear{0, Shape(digits, 0)});
    int64_t weight = 1;
    for (size_t own = view.digits[axis].size(); own-- > 0;) {
      size_t digit = view.firstDigit(axis) + own;
      if (std::ranges::any_of(view.source, [&](const Linear &e) { return e.steps[digit]; }) ||
          std::ranges::any_of(view.guards, [&](const Guard &g) { return g.value.steps[digit]; }))
        index.steps[digit] = std::exchange(weight, weight * view.digits[axis][own]);
      else
        distinct.digits[axis][own] = 1;
    }
  }
  distinct.simplify();
  broadcast.simplify();
  return {distinct, broadcast};
}

IndexMap viewOfPieces(const Shape &shape, Cut cut, int64_t items, int64_t first, int64_t pieces,
                      int64_t count) {
  IndexMap view{{{pieces}}};
  Shape steps(shape.size() + 2, 0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Linear &index = view.source.emplace_back(Linear{0, steps});
    index.steps[1 + axis + (axis >= cut.axis)] = 1;
    view.digits.push_back({shape[axis]});
  }
  int64_t period = items * cut.stride;
  view.digits[1 + cut.axis] = {shape[cut.axis] / period, count * cut.stride};
  Linear &index = view.source[cut.axis];
  index.offset = first * cut.stride;
  index.steps[0] = count * cut.stride;
  index.steps[1 + cut.axis] = period;
  view.simplify();
  return view;
}

IndexMap viewOfJoined(const Shape &stack, Cut cut, int64_t count) {
  Shape shape(stack.begin() + 1, stack.end());
  shape[cut.axis] *= stack[0];
  return invert(viewOfPieces(shape, cut, stack[0] * count, 0, stack[0], count), shape).value();
}

} // namespace tilec
