#ifndef TILEC_PACKAGE_WALK_H
#define TILEC_PACKAGE_WALK_H

#include "tilec/Package/Program.h"
#include "tilec/Target/Operands.h"

#include <functional>

/// Ways through a program, for all that costs, checks or runs one.
namespace tilec {

/// Makes one visitor for `std::visit` out of a function for each kind of step.
template <typename... Cases> struct Overloaded : Cases... {
  using Cases::operator()...;
};

/// For each step, the counts of the repeats around it, outermost first. Throws if repeats and ends
/// do not match, or are past a limit.
std::vector<Shape> enclosingRepeats(const Program &program);

/// Calls visit(step, iterations) for each compute, exchange and host step as the machine reaches
/// it. `iterations` has one entry for each enclosing repeat.
void forEachExecutedStep(const Program &program,
                         const std::function<void(size_t, std::span<const int64_t>)> &visit);

/// How far something with these strides has moved.
inline int64_t advanced(std::span<const int64_t> strides, std::span<const int64_t> iterations) {
  int64_t distance = 0;
  for (size_t loop = 0; loop < strides.size(); ++loop)
    distance += strides[loop] * iterations[loop];
  return distance;
}

/// Steps an odometer, last axis first. Returns false when it has been all the way round.
inline bool nextPosition(std::span<int64_t> position, std::span<const int64_t> counts) {
  for (size_t axis = position.size(); axis-- > 0; position[axis] = 0)
    if (++position[axis] < counts[axis])
      return true;
  return false;
}

/// The first of some ascending, disjoint ranges that overlaps `range`, or null.
const ByteRange *findOverlap(std::span<const ByteRange> ranges, const ByteRange &range);

inline ByteRange sourceOf(const Transfer &transfer) {
  return {transfer.source, int64_t{transfer.source} + transfer.bytes};
}
inline ByteRange destinationOf(const Transfer &transfer) {
  return {transfer.destination, int64_t{transfer.destination} + transfer.bytes};
}

/// The transfers of one group that go to one set of tiles. A phase may have millions of ends, but
/// what holds for one of these tiles holds for all, so it is worked out once.
struct Delivery {
  const TransferGroup *group = nullptr;
  std::span<const int32_t> tiles;
  std::span<const Transfer> transfers;
};

/// A phase's deliveries, group by group. None is empty.
class Deliveries {
public:
  explicit Deliveries(const ExchangeStep &step);
  Deliveries(const Deliveries &) = delete;
  Deliveries(Deliveries &&) = default;

  auto begin() const { return deliveries.begin(); }
  auto end() const { return deliveries.end(); }
  size_t size() const { return deliveries.size(); }
  const Delivery &operator[](size_t index) const { return deliveries[index]; }

private:
  void add(const TransferGroup &group);

  std::vector<Delivery> deliveries;
  /// Copies of the transfers of those groups that were not already in the order of their sets.
  std::vector<std::vector<Transfer>> sorted;
};

/// A list of items for each tile, in one array.
template <typename Item> class TileLists {
public:
  TileLists() = default;

  /// `enumerate` is called twice, with a function add(tile, item).
  template <typename Enumerate>
  TileLists(int64_t tiles, const Enumerate &enumerate) : starts(tiles + 2) {
    enumerate([&](int32_t tile, const Item &) { ++starts[tile + 2]; });
    for (int32_t tile = 0; tile < tiles; ++tile) {
      if (starts[tile + 2] > 0)
        nonEmpty.push_back(tile);
      starts[tile + 2] += starts[tile + 1];
    }
    items.resize(starts.back());
    enumerate([&](int32_t tile, const Item &item) { items[starts[tile + 1]++] = item; });
  }

  std::span<Item> operator[](int32_t tile) {
    return {items.data() + starts[tile], items.data() + starts[tile + 1]};
  }
  std::span<const Item> operator[](int32_t tile) const {
    return {items.data() + starts[tile], items.data() + starts[tile + 1]};
  }
  /// The tiles with any item, ascending.
  std::span<const int32_t> tiles() const { return nonEmpty; }

private:
  std::vector<uint32_t> starts;
  std::vector<Item> items;
  std::vector<int32_t> nonEmpty;
};

/// For each tile, where its weights lie, and its state unless that is left out. Ascending.
TileLists<ByteRange> residentRanges(const Executable &executable, bool withState = true);

/// For each tile, the indices of the deliveries that reach it.
TileLists<int32_t> deliveriesByReceiver(const Target &target, const Deliveries &deliveries);

} // namespace tilec

#endif // TILEC_PACKAGE_WALK_H
