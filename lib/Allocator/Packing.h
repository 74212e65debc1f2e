#ifndef TILEC_ALLOCATOR_PACKING_H
#define TILEC_ALLOCATOR_PACKING_H

#include "Instance.h"

#include <limits>

namespace tilec::allocator {

/// The sections [first, end).
struct Stretch {
  int32_t first = 0, end = 0;

  bool empty() const { return first >= end; }
};

/// A partial solution that fills from the top down, what follows from it, and the way back.
///
/// Any solution can be pushed upward until each item hangs from another or from its own bound, so
/// only those are considered. Each unplaced item has a top, which it cannot end above, and each
/// section a ceiling, the highest of its items' tops.
class Packing {
public:
  Packing(const Instance &instance, std::vector<std::vector<int32_t>> neighbours);
  Packing(const Packing &) = delete;
  Packing &operator=(const Packing &) = delete;

  // These three return false if they show that no solution is left.

  /// Derives the ceilings. Comes first.
  bool start();
  /// Puts the item at its top, and all that it conflicts with below it.
  bool place(int32_t index);
  /// Rules out the item's top, so that it must hang from an item that is yet to be placed. No
  /// neighbour's top may be higher.
  bool postpone(int32_t index);

  size_t mark() const { return trail.size(); }
  void undo(size_t mark);

  int64_t addressOf(int32_t index) const { return addresses[index]; }
  /// Whether the item could be placed at its top without a gap above it.
  bool canHang(int32_t index) const { return supported[index] != 0; }
  bool touchesCeiling(int32_t index, int32_t section) const {
    return tops[index] == ceiling(section);
  }

  std::span<const int32_t> itemsIn(int32_t section) const { return members[section]; }
  int64_t ceiling(int32_t section) const { return sections[section].ceiling; }
  int64_t bytesLeft(int32_t section) const { return sections[section].bytes; }
  /// How many bytes may yet stay empty in the section.
  int64_t slack(int32_t section) const {
    const Section &state = sections[section];
    int64_t needed = base + state.bytes;
    if (state.raisedBytes > 0 && raisedBase + state.raisedBytes > needed)
      needed = raisedBase + state.raisedBytes;
    return state.ceiling - needed;
  }
  /// Whether an unplaced item joins the section to the one before.
  bool isJoined(int32_t section) const { return sections[section].crossings > 0; }

  /// Where the last contradiction arose.
  Stretch conflict;
  /// Roughly the number of items and sections visited so far.
  int64_t work = 0;

private:
  /// The top of a placed item, and the ceiling of a finished section.
  static constexpr int64_t done = std::numeric_limits<int64_t>::min();

  /// The counts cover the unplaced items.
  struct Section {
    int64_t ceiling = std::numeric_limits<int64_t>::max();
    int64_t bytes = 0;
    /// Of the items that must lie at `raisedBase` or above.
    int64_t raisedBytes = 0;
    int64_t crossings = 0;
    /// The item that last gave the ceiling. Only a hint, so never undone.
    int32_t witness = 0;
  };

  void set(int64_t &cell, int64_t value);
  bool lowerTop(int32_t index, int64_t limit, Stretch &changed);
  bool updateCeilings(Stretch stretch);
  void findCeiling(int32_t section);

  const Instance &instance;
  const std::vector<std::vector<int32_t>> neighbours;
  std::vector<std::vector<int32_t>> members;
  /// The lowest of the items' lower bounds, and the next one up.
  int64_t base = addressLimit, raisedBase = addressLimit;

  std::vector<int64_t> tops, supported, addresses;
  std::vector<Section> sections;
  std::vector<std::pair<int64_t *, int64_t>> trail;
};

} // namespace tilec::allocator

#endif // TILEC_ALLOCATOR_PACKING_H
