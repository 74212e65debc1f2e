#ifndef TILEC_LAYOUT_INDEXMAP_H
#define TILEC_LAYOUT_INDEXMAP_H

#include "tilec/Support/Arithmetic.h"

#include <optional>

namespace tilec {

/// offset + Σ steps[d] × digit d
struct Linear {
  int64_t offset = 0;
  Shape steps;

  /// The least and the greatest value, over digits of these extents.
  std::pair<int64_t, int64_t> range(const Shape &extents) const;
  bool operator==(const Linear &) const = default;
};

/// Holds where 0 ≤ value < limit.
struct Guard {
  Linear value;
  int64_t limit = 0;

  bool operator==(const Guard &) const = default;
};

/// Says which element of a source each element of a view is: any mix of reshape, transpose,
/// slice, reversal, broadcast, padding and sliding window.
///
/// Each axis of the view is a mixed-radix number. Its digits, taken over all axes in order, are
/// the variables of the linear expressions. Where a guard fails, the view holds a fill value.
struct IndexMap {
  /// For each axis of the view, the extents of its digits, most significant first.
  std::vector<Shape> digits;
  /// For each axis of the source, its index.
  std::vector<Linear> source;
  std::vector<Guard> guards;

  static IndexMap identity(const Shape &shape);
  /// Axis i of the view is axis axes[i] of the source, or a broadcast where that is -1.
  static IndexMap select(const Shape &shape, const Shape &axes, size_t sourceRank);
  /// Elements from `offsets` on, `strides` apart. Those outside the source are fill.
  static IndexMap slice(const Shape &sourceShape, const Shape &shape, const Shape &offsets,
                        const Shape &strides = {});
  /// Axis i of the view runs through the source's axes groups[i], in row-major order.
  static IndexMap group(const Shape &sourceShape, const std::vector<Shape> &groups);
  /// Fails if the shapes have no common factoring, as 6×4 and 4×6 have none.
  static std::optional<IndexMap> reshape(const Shape &sourceShape, const Shape &shape);

  Shape shape() const;
  /// The extents of all digits, in order.
  Shape extents() const;
  bool isIdentity(const Shape &sourceShape) const;
  /// Whether the view is the same all along this axis of it.
  bool isBroadcast(size_t axis) const;
  /// The view with each broadcast axis, from `firstAxis` on, cut to one element.
  IndexMap withoutBroadcasts(size_t firstAxis = 0) const;
  /// The number of an axis's first digit.
  size_t firstDigit(size_t axis) const;
  /// Whether an expression changes along an axis of the view.
  bool varies(const Linear &value, size_t axis) const;
  /// How many times the view repeats its data through broadcasts.
  int64_t broadcastFactor() const;
  /// Whether no element of the source appears twice. May err towards false.
  bool isInjective() const;
  /// Whether each index stays inside the source, wherever the guards hold. May err towards true.
  bool fits(const Shape &sourceShape) const;

  /// The same view of each of `count` sources, which are the rows of one with a new first axis.
  IndexMap stacked(int64_t count) const;

  /// Gives equal maps one form: no unit digits, no digits that could merge, no idle guards.
  void simplify();

  bool operator==(const IndexMap &) const = default;
};

/// The view `outer` of the view `inner`, if one map can say it.
std::optional<IndexMap> compose(const IndexMap &outer, const IndexMap &inner);
/// Views of one source as their concatenation along `axis`, if they are one view shifted in equal
/// steps.
std::optional<IndexMap> join(std::span<const IndexMap> views, size_t axis);
/// The view of a list of rows that gives those at `positions`, if a few strided loops can.
std::optional<IndexMap> viewOfRows(std::span<const int32_t> positions, int64_t width);
/// The source as a view of the view, if the map only reorders.
std::optional<IndexMap> invert(const IndexMap &map, const Shape &sourceShape);

} // namespace tilec

#endif // TILEC_LAYOUT_INDEXMAP_H
