#ifndef TILEC_ALLOCATOR_PLACEMENT_H
#define TILEC_ALLOCATOR_PLACEMENT_H

#include "Occupancy.h"

#include <limits>

namespace tilec::allocator {

constexpr int64_t unplaced = std::numeric_limits<int64_t>::min();

/// Finds an address for one item, while the others stay where they are.
class Placement {
public:
  /// `addresses` has `unplaced` for the items yet to come. `taken` is what the item must avoid.
  Placement(const Instance &instance, std::span<const int64_t> addresses, int32_t index,
            std::span<const RangeSet *const> taken);

  /// The highest free address, even if it is too low.
  int64_t highest() const { return firstFit(item.highest); }
  /// The highest of the free addresses that fit and have the least penalty, else `highest()`.
  int64_t cheapest() const;
  int64_t penaltyAt(int64_t address) const { return judge(address).penalty; }

private:
  struct Verdict {
    int64_t penalty = 0;
    /// The next address down at which some part of that penalty ends.
    int64_t relief = unplaced;
  };

  struct Wish {
    AddressRange avoided;
    int64_t weight = 0;
  };

  int64_t firstFit(int64_t address) const;
  int64_t leap(int64_t address, int64_t distance) const;
  Verdict judge(int64_t address) const;

  const Item &item;
  const Buffer &buffer;
  std::span<const RangeSet *const> taken;
  RangeSet forbidden;
  std::vector<Wish> wishes;
};

/// Moves one buffer at a time to a free place with a smaller penalty, for a few rounds.
Solution grantWishes(const Instance &instance, Solution solution);

} // namespace tilec::allocator

#endif // TILEC_ALLOCATOR_PLACEMENT_H
