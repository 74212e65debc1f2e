#ifndef TILEC_ALLOCATOR_OCCUPANCY_H
#define TILEC_ALLOCATOR_OCCUPANCY_H

#include "Instance.h"

namespace tilec::allocator {

/// A set of addresses. Ranges that touch are joined, so a dense stack of buffers is one range.
class RangeSet {
public:
  void insert(AddressRange range);
  bool empty() const { return ranges.empty(); }
  /// Of a set that is not empty.
  int64_t lowest() const { return ranges.back().begin; }
  /// The highest address up to `address` at which the item meets nothing in the set.
  int64_t firstFit(const Item &item, int64_t address) const;

private:
  /// Highest first, since most insertions are at the low end.
  std::vector<AddressRange> ranges;
};

/// Which addresses are taken in which sections: a segment tree, so that a query or an insertion
/// visits a logarithmic number of sets however many buffers are live.
class Occupancy {
public:
  explicit Occupancy(int32_t sections);

  void insert(const Item &item, int64_t address);
  /// Sets whose union is what is taken at some time in the item's life. Valid until the next call.
  std::span<const RangeSet *const> takenDuring(const Item &item);

private:
  struct Node {
    /// Of the items whose lives were cut into pieces of which this node is one.
    RangeSet throughout;
    /// The union of `throughout` over this node and those under it.
    RangeSet sometime;
  };

  template <typename Visitor>
  void visit(const Item &item, size_t node, int32_t first, int32_t end, const Visitor &visitor);

  int32_t leaves;
  std::vector<Node> nodes;
  std::vector<const RangeSet *> answer;
};

} // namespace tilec::allocator

#endif // TILEC_ALLOCATOR_OCCUPANCY_H
