#include "Pattern.h"

#include <algorithm>

namespace tilec::schedule {
namespace {

/// The positions that one overlap test may try.
constexpr int64_t overlapWork = 1 << 16;

/// Whether some position on each axis gives a sum of strides in [low, high]. With the largest
/// stride first, the rest of the axes rarely leave more than two positions to try.
bool reaches(std::span<const Pattern::Axis> axes, int64_t reach, int64_t low, int64_t high,
             int64_t &work) {
  if (high < 0 || low > reach)
    return false;
  if (axes.empty() || --work < 0)
    return true;
  auto [count, stride] = axes.front();
  int64_t rest = reach - (count - 1) * stride;
  int64_t last = std::min(count - 1, high / stride);
  for (int64_t at = ceilDiv(std::max<int64_t>(low - rest, 0), stride); at <= last; ++at)
    if (reaches(axes.subspan(1), rest, low - at * stride, high - at * stride, work))
      return true;
  return false;
}

void joinSorted(Runs &ranges) {
  size_t kept = 0;
  for (ByteRange range : ranges) {
    if (kept > 0 && range.begin <= ranges[kept - 1].end)
      ranges[kept - 1].end = std::max(ranges[kept - 1].end, range.end);
    else if (range.size() > 0)
      ranges[kept++] = range;
  }
  ranges.resize(kept);
}

} // namespace

void coalesce(Runs &ranges) {
  if (!std::ranges::is_sorted(ranges, {}, &ByteRange::begin))
    std::ranges::sort(ranges, {}, &ByteRange::begin);
  joinSorted(ranges);
}

Runs unite(std::span<const ByteRange> a, std::span<const ByteRange> b) {
  Runs both(a.size() + b.size());
  std::ranges::merge(a, b, both.begin(), {}, &ByteRange::begin, &ByteRange::begin);
  joinSorted(both);
  return both;
}

Runs subtract(std::span<const ByteRange> from, std::span<const ByteRange> taken) {
  Runs left;
  auto next = taken.begin();
  for (ByteRange run : from) {
    while (next != taken.end() && next->end <= run.begin)
      ++next;
    for (auto cut = next; cut != taken.end() && cut->begin < run.end; ++cut) {
      if (run.begin < cut->begin)
        left.push_back({run.begin, cut->begin});
      run.begin = cut->end;
    }
    if (run.size() > 0)
      left.push_back(run);
  }
  return left;
}

void Pattern::repeat(int64_t count, int64_t stride) {
  if (count <= 1 || stride == 0)
    return;
  if (stride < 0) {
    run.begin += (count - 1) * stride;
    run.end += (count - 1) * stride;
    stride = -stride;
  }
  reach += (count - 1) * stride;
  auto place = std::ranges::lower_bound(axes, stride, std::greater(), &Axis::stride);
  if (place != axes.end() && place->stride == stride)
    place->count += count - 1;
  else
    axes.insert(place, {count, stride});

  // Copies of the run that touch are one longer run.
  while (!axes.empty() && axes.back().stride <= run.size()) {
    int64_t growth = (axes.back().count - 1) * axes.back().stride;
    run.end += growth;
    reach -= growth;
    axes.pop_back();
  }
}

void Pattern::repeat(std::span<const int64_t> counts, std::span<const int64_t> strides) {
  for (size_t axis = 0; axis < std::min(counts.size(), strides.size()); ++axis)
    repeat(counts[axis], strides[axis]);
}

bool Pattern::meets(ByteRange range) const {
  int64_t work = overlapWork;
  return reaches(axes, reach, range.begin - run.end + 1, range.end - run.begin - 1, work);
}

bool Pattern::meets(const Pattern &other) const {
  if (!hull().overlaps(other.hull()))
    return false;
  // Moving the other's run forward is the same as moving this pattern back.
  Pattern relative = *this;
  for (Axis axis : other.axes)
    relative.repeat(axis.count, -axis.stride);
  return relative.meets(other.run);
}

bool Pattern::meets(std::span<const ByteRange> runs) const {
  ByteRange all = hull();
  auto next = std::ranges::upper_bound(runs, all.begin, {}, &ByteRange::end);
  for (; next != runs.end() && next->begin < all.end; ++next)
    if (meets(*next))
      return true;
  return false;
}

std::optional<Runs> Pattern::expand(int64_t limit) const {
  Runs runs = {run};
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    int64_t inner = std::ssize(runs);
    if (axis->count > limit / inner)
      return std::nullopt;
    runs.reserve(inner * axis->count);
    for (int64_t at = inner; at < inner * axis->count; ++at)
      runs.push_back({runs[at - inner].begin + axis->stride, runs[at - inner].end + axis->stride});
  }
  coalesce(runs);
  return runs;
}

} // namespace tilec::schedule
