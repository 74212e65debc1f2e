#ifndef TILEC_LIB_SCHEDULE_PATTERN_H
#define TILEC_LIB_SCHEDULE_PATTERN_H

#include "tilec/Target/Operands.h"

#include <optional>

namespace tilec::schedule {

/// Ranges that ascend and do not touch.
using Runs = std::vector<ByteRange>;

/// Sorts the ranges and joins those that touch.
void coalesce(Runs &ranges);
Runs unite(std::span<const ByteRange> a, std::span<const ByteRange> b);
Runs subtract(std::span<const ByteRange> from, std::span<const ByteRange> taken);

/// A set of bytes: one run, repeated along any number of strided axes.
class Pattern {
public:
  struct Axis {
    int64_t count, stride;
  };

  explicit Pattern(ByteRange run) : run(run) {}

  /// Repeats the whole pattern. The stride may have either sign, or be 0.
  void repeat(int64_t count, int64_t stride);
  /// For each count, by its stride. Missing strides are 0.
  void repeat(std::span<const int64_t> counts, std::span<const int64_t> strides);

  ByteRange hull() const { return {run.begin, run.end + reach}; }

  /// Whether a byte is in both. Exact, but for tangles of unrelated strides that take too long to
  /// tell: those are said to meet.
  bool meets(const Pattern &other) const;
  bool meets(std::span<const ByteRange> runs) const;

  /// Nothing, if there would be more than `limit` before joining.
  std::optional<Runs> expand(int64_t limit) const;

private:
  bool meets(ByteRange range) const;

  /// The lowest run. Strides are positive, distinct and descending, and `reach` is how far they
  /// carry the run in all.
  ByteRange run;
  std::vector<Axis> axes;
  int64_t reach = 0;
};

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_PATTERN_H
