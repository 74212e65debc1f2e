#ifndef TILEC_LIB_SCHEDULE_USAGE_H
#define TILEC_LIB_SCHEDULE_USAGE_H

#include "tilec/Package/Program.h"
#include "tilec/Target/Operands.h"

namespace tilec::schedule {

/// One read or write of a buffer.
struct Touch {
  int32_t step = 0;
  /// The call or group within the step.
  int32_t item = 0;
  /// Of a call: an index into its reads or its writes.
  int32_t operand = 0;
  Access access = Access::Read;
};

/// Moments [first, last].
struct LiveRange {
  int32_t first = 0, last = -1;

  bool empty() const { return last < first; }
  bool holds(int32_t moment) const { return first <= moment && moment <= last; }
};

/// Where a program touches each buffer, and so when each is live. Time is counted in moments: one
/// for each call of a compute step, and one for any other step.
class Usage {
public:
  explicit Usage(const Program &program);

  /// In program order, with a call's reads before its writes.
  const std::vector<Touch> &touchesOf(int32_t buffer) const { return touches[buffer]; }
  /// From the first touch to the last, and over the whole of each repeat that holds some touches
  /// but not all, or that moves a write along. State that the program writes is live throughout.
  /// Empty for an untouched buffer.
  LiveRange liveRangeOf(int32_t buffer) const;
  /// Whether one iteration of the repeat may leave something in the buffer for a later step.
  bool outlivesIteration(int32_t buffer, int32_t repeat) const {
    LiveRange life = liveRangeOf(buffer), span = spanOf(repeat);
    return life.first <= span.first || span.last <= life.last;
  }

  int32_t momentCount() const { return firstMoments.back(); }
  int32_t momentOf(const Touch &touch) const;
  int32_t stepAt(int32_t moment) const;
  LiveRange momentsOf(int32_t step) const {
    return {firstMoments[step], firstMoments[step + 1] - 1};
  }

  /// The innermost `RepeatStep` around a step, or -1. A repeat's own two steps lie outside it.
  int32_t repeatAround(int32_t step) const { return parents[step]; }
  /// From a `RepeatStep` to its `EndStep`.
  LiveRange spanOf(int32_t repeat) const {
    return {firstMoments[repeat], firstMoments[ends[repeat]]};
  }
  /// The greatest counts of the repeats around a step, outermost first.
  Shape countsAround(int32_t step) const;

private:
  void record(int32_t buffer, const Touch &touch, std::span<const int64_t> advance = {});
  void recordTouches(const Step &step, int32_t index);

  std::vector<std::vector<Touch>> touches;
  /// By buffer: whether it is resident, and the outermost repeats that move its writes along.
  std::vector<bool> isResident;
  std::vector<std::vector<int32_t>> stackingRepeats;
  /// By step.
  std::vector<int32_t> firstMoments, parents, ends;
  Shape counts;
  std::vector<bool> computes;
};

/// The bytes that a transient buffer takes from the arena.
int64_t arenaBytesOf(const Buffer &buffer);

/// The arena bytes that are live at each moment.
Shape liveBytesByMoment(const Program &program, const Usage &usage);

/// Of each transient buffer and pinned resident: what the matrix unit needs.
constexpr int64_t bufferAlignment = 32;

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_USAGE_H
