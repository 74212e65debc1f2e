#ifndef TILEC_PACKAGE_WALK_H
#define TILEC_PACKAGE_WALK_H

#include "tilec/Package/Program.h"
#include "tilec/Target/Operands.h"
#include "tilec/Target/TileLists.h"

#include <functional>

/// Ways through a program, for all that costs, checks or runs one.
namespace tilec {

/// Makes one visitor for `std::visit` out of a function for each kind of step.
template <typename... Cases> struct Overloaded : Cases... {
  using Cases::operator()...;
};

/// For each step, the greatest count of each repeat around it, outermost first. Throws if repeats
/// and ends do not match, if a count falls below 0 or is never more, or past a limit.
std::vector<Shape> enclosingRepeats(const Program &program);

/// Calls visit(step, iterations) for each compute, exchange and host step as the machine reaches
/// it. `iterations` has one entry for each enclosing repeat.
void forEachExecutedStep(const Program &program,
                         const std::function<void(size_t, std::span<const int64_t>)> &visit);

/// The first of some ascending, disjoint ranges that overlaps `range`, or null.
const ByteRange *findOverlap(std::span<const ByteRange> ranges, const ByteRange &range);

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

/// For each tile, where its weights lie, and its state unless that is left out. Ascending.
TileLists<ByteRange> residentRanges(const Executable &executable, bool withState = true);

/// For each tile, the indices of the deliveries that reach it.
TileLists<int32_t> deliveriesByReceiver(const Target &target, const Deliveries &deliveries);

} // namespace tilec

#endif // TILEC_PACKAGE_WALK_H
