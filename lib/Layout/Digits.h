#ifndef TILEC_LIB_LAYOUT_DIGITS_H
#define TILEC_LIB_LAYOUT_DIGITS_H

#include "Box.h"
#include "tilec/Layout/IndexMap.h"

namespace tilec {

/// Where a box keeps the values of a map's expressions: its source indices, then its guards.
struct MapColumns {
  size_t first;
  /// A column that may be overwritten.
  size_t scratch;

  static size_t countFor(const IndexMap &map) { return map.source.size() + map.guards.size(); }
};

/// Adds the constant terms of the map's expressions to their columns.
void addOffsets(Box &box, const IndexMap &map, MapColumns columns);

/// Takes apart `index`, a position along one axis of the view, and adds each digit's share to the
/// map's columns. Destroys `index`. Fails as `divide` does.
bool addDigits(Boxes &boxes, const IndexMap &map, size_t axis, size_t index, MapColumns columns,
               size_t most = std::numeric_limits<size_t>::max());

} // namespace tilec

#endif // TILEC_LIB_LAYOUT_DIGITS_H
