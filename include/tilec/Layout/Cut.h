#ifndef TILEC_LAYOUT_CUT_H
#define TILEC_LAYOUT_CUT_H

// Cutting tensors into items that can be worked on apart, such as those of a batch.

#include "tilec/Layout/IndexMap.h"

namespace tilec {

/// Position p along `axis` belongs to item p / stride % items. All tensors that are cut together
/// have the same number of items.
struct Cut {
  size_t axis = 0;
  int64_t stride = 1;

  bool operator==(const Cut &) const = default;
};

/// The numbers of items into which an extent can be cut, ascending.
Shape divisorsOf(int64_t extent);

/// A view whose items each read only their own item of the source, or all read the same.
class CutView {
public:
  /// Nothing, unless the view is such.
  static std::optional<CutView> of(const IndexMap &view, const Shape &sourceShape, Cut cut,
                                   int64_t items);

  /// The same view for `count` items, of a source that has only those.
  IndexMap narrowed(int64_t count) const;

  /// Nothing, if all items read the same.
  std::optional<Cut> source;

private:
  /// With a digit of its own for the item.
  IndexMap view;
  size_t axis = 0, ownDigit = 0;
  int64_t items = 1;
  /// Whether each item of the source is one stretch of its axis.
  bool isOutermost = false;
};

/// A view as its distinct elements, and the broadcast that gives it back from those.
std::pair<IndexMap, IndexMap> factorOutBroadcasts(const IndexMap &view);

/// `pieces` pieces of a tensor, each of `count` items, from the item `first` on. A new first axis
/// runs through the pieces.
IndexMap viewOfPieces(const Shape &shape, Cut cut, int64_t items, int64_t first, int64_t pieces,
                      int64_t count);

/// The reverse: a stack of pieces, each of `count` items, as one tensor.
IndexMap viewOfJoined(const Shape &stack, Cut cut, int64_t count);

} // namespace tilec

#endif // TILEC_LAYOUT_CUT_H
