#ifndef TILEC_LIB_SCHEDULE_HAZARDS_H
#define TILEC_LIB_SCHEDULE_HAZARDS_H

#include "Footprint.h"

#include <unordered_map>

/// Whether two things of one repeat body share a byte of one tile, in the same iteration. `counts`
/// are always those of the repeats around both.
namespace tilec::schedule {

/// Between something earlier and something later.
struct Hazards {
  bool readAfterWrite = false, writeAfterRead = false, writeAfterWrite = false;

  bool any() const { return readAfterWrite || writeAfterRead || writeAfterWrite; }
  /// If the two ran in the other order.
  Hazards reversed() const { return {writeAfterRead, readAfterWrite, writeAfterWrite}; }
  Hazards &operator|=(const Hazards &other);
};

/// Refers to the call.
struct CallFootprint {
  explicit CallFootprint(const TileCall &call)
      : tiles(call.tiles), operands(footprintsOf(call.call)) {}

  std::span<const int32_t> tiles;
  std::vector<Footprint> operands;
};

/// Refers to the group, and looks at its transfers only once a question is about its buffers.
class GroupFootprint {
public:
  explicit GroupFootprint(const TransferGroup &group) : group(&group) {}

  Hazards before(const CallFootprint &call, std::span<const int64_t> counts);
  Hazards before(GroupFootprint &other, std::span<const int64_t> counts);

private:
  int32_t bufferOf(Access side) const;
  std::span<const int64_t> advanceOf(Access side) const;
  const TileRuns &runsOf(Access side);
  bool meets(Access side, const Footprint &operand, std::span<const int32_t> tiles,
             std::span<const int64_t> counts);
  bool meets(Access side, GroupFootprint &other, Access otherSide, std::span<const int64_t> counts);

  const TransferGroup *group;
  std::optional<TileRuns> read, written;
};

/// A growing set of calls. It is indexed by buffer and tile, since a step may hold a different call
/// for each of thousands of tiles.
class CallSet {
public:
  explicit CallSet(std::span<const int64_t> counts) : counts(counts) {}

  /// The set refers to the call from then on.
  void add(const CallFootprint &call);
  /// Whether the call has any hazard with one in the set.
  bool conflictsWith(const CallFootprint &call);

private:
  /// An operand, on some of 64 neighbouring tiles.
  struct Entry {
    uint64_t tiles;
    size_t operand;
  };

  bool meetsAny(const Footprint &operand, uint64_t key, uint64_t tiles);

  std::span<const int64_t> counts;
  std::vector<const Footprint *> operands;
  /// For each operand, the last question in which it was tried.
  std::vector<int64_t> tried;
  int64_t question = 0;
  std::unordered_map<uint64_t, std::vector<Entry>> entries;
};

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_HAZARDS_H
