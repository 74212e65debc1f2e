#ifndef TILEC_LIB_TIMETABLE_TIMELINE_H
#define TILEC_LIB_TIMETABLE_TIMELINE_H

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tilec::timetable {

/// The cycles in which one thing is held. Solvers work forward in time, so it is quickest near its
/// end.
class Timeline {
public:
  /// The first cycle from `from` on that begins `length` free ones.
  int32_t firstFree(int32_t from, int32_t length) const {
    if (from >= last.end)
      return from;
    if (from + length <= last.begin)
      for (auto gap = gapsAfter(from); gap != gaps.end(); ++gap)
        if (int32_t begin = std::max(from, gap->begin); begin + length <= gap->end)
          return begin;
    return last.end;
  }

  /// The cycles must be free. Gaps under `shortest` are of no use to anyone, and are forgotten.
  void hold(int32_t begin, int32_t length, int32_t shortest) {
    int32_t end = begin + length;
    if (begin >= last.end) {
      if (begin - last.end >= shortest) {
        gaps.push_back({last.end, begin});
        last.begin = begin;
      }
      last.end = end;
      return;
    }
    auto gap = gaps.begin() + (gapsAfter(begin) - gaps.cbegin());
    Interval before = {gap->begin, begin}, after = {end, gap->end};
    if (before.size() < shortest && after.size() < shortest) {
      gaps.erase(gap);
    } else {
      *gap = after.size() < shortest ? before : after;
      if (before.size() >= shortest && after.size() >= shortest)
        gaps.insert(gap, before);
    }
    last.begin = gaps.empty() ? 0 : gaps.back().end;
  }

private:
  struct Interval {
    int32_t begin = 0, end = 0;

    int32_t size() const { return end - begin; }
  };

  std::vector<Interval>::const_iterator gapsAfter(int32_t cycle) const {
    return std::ranges::upper_bound(gaps, cycle, {}, &Interval::end);
  }

  /// From the last gap to the end of the last hold.
  Interval last;
  std::vector<Interval> gaps;
};

} // namespace tilec::timetable

#endif // TILEC_LIB_TIMETABLE_TIMELINE_H
