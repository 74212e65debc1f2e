#ifndef TILEC_LIB_PACKAGE_CHECKS_H
#define TILEC_LIB_PACKAGE_CHECKS_H

#include "tilec/Package/Walk.h"

/// The parts of `verify` and `verifyIterations`. `checkIndices` comes first: the others trust the
/// indices that they follow.
namespace tilec {

/// Every index and size, and the order of steps. After this the executable can be costed.
void checkIndices(const Executable &executable);

/// The blocks of a host step other than a stream lie inside their runs, and on every iteration
/// inside their tensors. `portOf` describes a subject.
void checkHostBlocks(const HostStep &step, const std::function<Port(int32_t)> &portOf,
                     const Shape &repeats);
/// The blocks of a state tensor lie inside it and its runs, and name as many values as it has.
void checkStateBlocks(const StateTensor &tensor);
/// Each value of an input goes to one tile only.
void checkDeliveredOnce(const Program &program);
/// On every iteration of a load, each value goes to one tile only.
void checkLoadedOnce(const Executable &executable, const Program &program, size_t step);
/// Each value of a state tensor lies on one tile only.
void checkHeldOnce(const StateTensor &tensor);

/// Where each tile's weights and state lie. Only the weights may not be written.
class ResidentMap {
public:
  /// Throws if two overlap.
  explicit ResidentMap(const Executable &executable);

  void checkAllInside(const ByteRange &memory) const;
  bool overlaps(int32_t tile, const ByteRange &range) const {
    return range.size() > 0 && findOverlap(weights[tile], range);
  }
  /// Throws if the range is not free to be written on the tile.
  void checkWritable(int32_t tile, const ByteRange &range) const;

private:
  TileLists<ByteRange> ranges, weights;
};

/// The sizes, alignment and receivers of a phase's transfers, and on every iteration, that they lie
/// in `memory` and spare the weights.
void checkTransfers(const Target &target, const Deliveries &deliveries, const Shape &repeats,
                    const ByteRange &memory, const ResidentMap &residents);

/// Where a range lies, given its strides: on one iteration, or over all of them.
using Placer = std::function<ByteRange(ByteRange, const Shape &)>;

struct Hazard {
  int32_t tile;
  int64_t address;
};
/// A byte that the phase writes, and also reads or writes again.
std::optional<Hazard> findHazard(const Target &target, const Deliveries &deliveries,
                                 const Placer &place);

/// Throws unless the range lies in `memory`, which is what a tile has above its code and tables.
void checkInside(const ByteRange &range, const ByteRange &memory);
/// Throws unless something that starts on a multiple of `alignment` stays on one.
void checkAdvance(const Shape &strides, const Shape &repeats, int64_t alignment);

/// Runs `check`, and puts what `describe` returns in front of its error.
template <typename Describe, typename Check>
void within(const Describe &describe, const Check &check) {
  try {
    check();
  } catch (const Error &error) {
    fail("{}: {}", describe(), error.what());
  }
}

/// Runs `check` on each step, in parallel, and names the step in its error.
void checkSteps(const Program &program, const std::function<void(size_t)> &check);

} // namespace tilec

#endif // TILEC_LIB_PACKAGE_CHECKS_H
