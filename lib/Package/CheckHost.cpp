#include "Checks.h"

#include "tilec/Support/Limits.h"

#include <algorithm>
#include <map>

namespace tilec {
namespace {

void checkSide(std::string_view side, int64_t offset, const Shape &strides, const Shape &counts,
               int64_t elements, const ByteRange &reach = {}) {
  if (strides.size() != counts.size())
    fail("a block has {} axes, and {} strides in its {}", counts.size(), strides.size(), side);
  for (int64_t stride : strides)
    if (stride < -limits::elements || stride > limits::elements)
      fail("a block has the stride {} in its {}", stride, side);
  if (product(counts) == 0)
    return;
  ByteRange range =
      sweep({checkedAdd(offset, reach.begin), checkedAdd(offset, reach.end)}, strides, counts);
  if (range.begin < 0 || range.end >= elements)
    fail("a block reaches from element {} to {} of a {} of {}", range.begin, range.end, side,
         elements);
}

/// Returns how many elements the run's blocks move. Repeats carry them over `reach` of the tensor.
int64_t checkRun(const HostRun &run, int64_t runElements, int64_t tensorElements,
                 const ByteRange &reach = {}) {
  int64_t moved = 0;
  for (const HostBlock &block : run.blocks) {
    if (std::ssize(block.counts) > limits::callLoops ||
        std::ranges::any_of(block.counts, [](int64_t count) { return count < 0; }))
      fail("a block has a negative count, or more than {} axes", limits::callLoops);
    checkSide("tensor", block.tensorOffset, block.tensorStrides, block.counts, tensorElements,
              reach);
    checkSide("run", block.runOffset, block.runStrides, block.counts, runElements);
    moved = checkedAdd(moved, product(block.counts));
  }
  return moved;
}

void checkHeldAs(const Port &port, ScalarType type) {
  if (type == ScalarType::F64 || isFloat(type) != isFloat(port.type))
    fail("{} cannot be held as {}", nameOf(port.type), nameOf(type));
}

} // namespace

void checkHostBlocks(const HostStep &step, const std::function<Port(int32_t)> &portOf,
                     const Shape &repeats) {
  // A result may repeat a value, but neither side is written more often than both have room for.
  std::map<int32_t, int64_t> roomBySubject;
  for (const HostGroup &group : step.groups) {
    Port port = portOf(group.subject);
    int64_t tensorElements = product(port.shape);
    int64_t &room =
        roomBySubject.try_emplace(group.subject, readsTiles(step.purpose) ? tensorElements : 0)
            .first->second;
    ByteRange reach = sweep({}, group.sectionAdvance, repeats);
    within([&] { return fmt::format("{} '{}'", nameOf(step.purpose), port.name); },
           [&] {
             checkHeldAs(port, group.type);
             for (const HostRun &run : group.runs) {
               int64_t elements = run.bytes / sizeOf(group.type);
               room += elements - checkRun(run, elements, tensorElements, reach);
               if (room < 0)
                 fail("its blocks overlap");
             }
           });
  }
}

void checkStateBlocks(const StateTensor &tensor) {
  checkHeldAs(tensor.port, tensor.type);
  int64_t elements = product(tensor.port.shape), named = 0;
  for (const HostRun &run : tensor.runs) {
    int64_t room = run.bytes / sizeOf(tensor.type), held = checkRun(run, room, elements);
    if (held > room)
      fail("its blocks overlap");
    named += held;
  }
  if (named != elements)
    fail("it has {} values, and the tiles hold {}", elements, named);
}

} // namespace tilec
