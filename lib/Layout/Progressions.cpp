// Recognising lists that one index map can say.

#include "tilec/Layout/IndexMap.h"

#include <algorithm>

namespace tilec {

std::optional<IndexMap> join(std::span<const IndexMap> views, size_t axis) {
  const IndexMap &first = views[0];
  auto isAlike = [&](const IndexMap &view) {
    return view.guards.empty() && view.digits == first.digits;
  };
  if (views.size() < 2 || !std::ranges::all_of(views, isAlike))
    return std::nullopt;
  IndexMap whole = first;
  whole.digits[axis].insert(whole.digits[axis].begin(), std::ssize(views));
  for (size_t i = 0; i < whole.source.size(); ++i) {
    Linear &index = whole.source[i];
    int64_t shift = views[1].source[i].offset - index.offset;
    for (int64_t number = 0; number < std::ssize(views); ++number)
      if (views[number].source[i] != Linear{index.offset + number * shift, index.steps})
        return std::nullopt;
    index.steps.insert(index.steps.begin() + ptrdiff_t(whole.firstDigit(axis)), shift);
  }
  whole.simplify();
  return whole;
}

std::optional<IndexMap> viewOfRows(std::span<const int32_t> positions, int64_t width) {
  int64_t total = std::ssize(positions);
  Shape digits;
  Linear row{positions[0], {0}};
  // The first `period` positions are accounted for. The next digit repeats them at a distance.
  for (int64_t period = 1; period < total; period *= digits.front()) {
    int64_t step = positions[period] - row.offset, end = period;
    while (end < total && positions[end] == positions[end - period] + step)
      ++end;
    int64_t count = end / period;
    while (count > 1 && total / period % count)
      --count;
    if (count < 2)
      return std::nullopt;
    digits.insert(digits.begin(), count);
    row.steps.insert(row.steps.begin(), step);
  }
  Linear column{0, Shape(row.steps.size(), 0)};
  column.steps.back() = 1;
  IndexMap view{{digits, {width}}, {row, column}};
  view.simplify();
  return view;
}

} // namespace tilec
