#include "Occupancy.h"

#include <algorithm>
#include <bit>

namespace tilec::allocator {

void RangeSet::insert(AddressRange range) {
  auto first = std::ranges::lower_bound(ranges, range.end, std::greater(), &AddressRange::begin);
  auto last = first;
  for (; last != ranges.end() && last->end >= range.begin; ++last)
    range = {std::min(range.begin, last->begin), std::max(range.end, last->end)};
  if (first == last) {
    ranges.insert(first, range);
  } else {
    *first = range;
    ranges.erase(first + 1, last);
  }
}

int64_t RangeSet::firstFit(const Item &item, int64_t address) const {
  auto range =
      std::ranges::upper_bound(ranges, address + item.size, std::greater(), &AddressRange::begin);
  for (; range != ranges.end() && range->end > address; ++range)
    address = std::min(address, item.under(range->begin));
  return address;
}

Occupancy::Occupancy(int32_t sections)
    : leaves(static_cast<int32_t>(std::bit_ceil<uint32_t>(sections))), nodes(2 * size_t(leaves)) {}

/// Calls `visitor(node, isPiece)` for the largest nodes within the item's life, and those above.
template <typename Visitor>
void Occupancy::visit(const Item &item, size_t node, int32_t first, int32_t end,
                      const Visitor &visitor) {
  if (end <= item.first || item.end <= first)
    return;
  bool isPiece = item.first <= first && end <= item.end;
  visitor(nodes[node], isPiece);
  if (isPiece)
    return;
  int32_t middle = first + (end - first) / 2;
  visit(item, 2 * node, first, middle, visitor);
  visit(item, 2 * node + 1, middle, end, visitor);
}

void Occupancy::insert(const Item &item, int64_t address) {
  visit(item, 1, 0, leaves, [&](Node &node, bool isPiece) {
    node.sometime.insert({address, address + item.size});
    if (isPiece)
      node.throughout.insert({address, address + item.size});
  });
}

std::span<const RangeSet *const> Occupancy::takenDuring(const Item &item) {
  answer.clear();
  visit(item, 1, 0, leaves, [&](const Node &node, bool isPiece) {
    if (const RangeSet &set = isPiece ? node.sometime : node.throughout; !set.empty())
      answer.push_back(&set);
  });
  return answer;
}

} // namespace tilec::allocator
