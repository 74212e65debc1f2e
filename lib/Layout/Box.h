#ifndef TILEC_LIB_LAYOUT_BOX_H
#define TILEC_LIB_LAYOUT_BOX_H

#include "tilec/Support/Arithmetic.h"

#include <limits>

namespace tilec {

/// A loop nest together with some integer quantities, the columns, each of which is affine in the
/// loops. Index maps and layouts divide and bound such quantities; cutting a box until they are
/// affine again describes a whole move in a few boxes, whatever its size.
class Box {
public:
  explicit Box(size_t columns) : pitch(columns + 1), cells(pitch, 0) {}

  size_t loops() const { return cells.size() / pitch - 1; }
  int64_t &base(size_t column) { return cells[column + 1]; }
  int64_t base(size_t column) const { return cells[column + 1]; }
  int64_t count(size_t loop) const { return cells[(loop + 1) * pitch]; }
  int64_t &step(size_t loop, size_t column) { return cells[(loop + 1) * pitch + column + 1]; }
  int64_t step(size_t loop, size_t column) const { return cells[(loop + 1) * pitch + column + 1]; }

  /// Adds an innermost loop whose steps are 0, and returns its number.
  size_t addLoop(int64_t count);
  /// column += factor × other
  void add(size_t column, size_t other, int64_t factor);
  void clear(size_t column);
  /// The least and the greatest value of a column.
  std::pair<int64_t, int64_t> range(size_t column) const;
  /// Nests the loops of `inner` in this box's, and sums the columns.
  Box cross(const Box &inner) const;

  /// Keeps a loop's first `count` iterations, and returns the box of the others.
  Box cut(size_t loop, int64_t count);
  /// Makes two loops of one. `inner` divides its count.
  void stripMine(size_t loop, int64_t inner);

private:
  size_t pitch;
  /// One row of bases, then one row for each loop: its count and its steps.
  std::vector<int64_t> cells;
};

using Boxes = std::vector<Box>;

/// Replaces `column` by its remainder, and sets `quotient`, cutting boxes as needed.
/// Gives up, and returns false, rather than make more than `most` boxes.
bool divide(Boxes &boxes, size_t column, int64_t divisor, size_t quotient,
            size_t most = std::numeric_limits<size_t>::max());

/// Keeps the points where 0 ≤ column < limit, and returns the others.
Boxes clip(Boxes &boxes, size_t column, int64_t limit);

} // namespace tilec

#endif // TILEC_LIB_LAYOUT_BOX_H
