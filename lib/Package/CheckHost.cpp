#include "Checks.h"

#include "tilec/Support/Limits.h"

#include <algorithm>

namespace tilec {
namespace {

void checkSide(std::string_view side, int64_t offset, const Shape &strides, const Shape &counts,
               int64_t elements) {
  if (strides.size() != counts.size())
    fail("a block has {} axes, and {} strides in its {}", counts.size(), strides.size(), side);
  for (int64_t stride : strides)
    if (stride < -limits::elements || stride > limits::elements)
      fail("a block has the stride {} in its {}", stride, side);
  if (product(counts) == 0)
    return;
  ByteRange range = sweep({offset, offset}, strides, counts);
  if (range.begin < 0 || range.end >= elements)
    fail("a block reaches from element {} to {} of a {} of {}", range.begin, range.end, side,
         elements);
}

/// Returns how many elements the run's blocks move.
int64_t checkRun(const HostRun &run, int64_t runElements, int64_t tensorElements) {
  int64_t moved = 0;
  for (const HostBlock &block : run.blocks) {
    if (std::ssize(block.counts) > limits::callLoops ||
        std::ranges::any_of(block.counts, [](int64_t count) { return count < 0; }))
      fail("a block has a negative count, or more than {} axes", limits::callLoops);
    checkSide("tensor", block.tensorOffset, block.tensorStrides, block.counts, tensorElements);
    checkSide("run", block.runOffset, block.runStrides, block.counts, runElements);
    moved = checkedAdd(moved, product(block.counts));
  }
  return moved;
}

/// Records `tile` as the owner of each element that the block reaches from `axis` inward.
void claim(std::vector<int32_t> &owners, const HostBlock &block, size_t axis, int64_t element,
           int32_t tile) {
  if (axis < block.counts.size()) {
    for (int64_t index = 0; index < block.counts[axis]; ++index)
      claim(owners, block, axis + 1, element + index * block.tensorStrides[axis], tile);
    return;
  }
  if (owners[element] >= 0 && owners[element] != tile)
    fail("the host delivers element {} to tiles {} and {}, and may deliver a value to only one",
         element, owners[element], tile);
  owners[element] = tile;
}

void checkOneOwner(const Port &port, std::span<const HostRun *const> runs) {
  if (runs.size() < 2)
    return;
  constexpr int64_t most = int64_t{1} << 30;
  if (product(port.shape) > most)
    fail("it has more than the {} elements that can be checked", most);
  std::vector<int32_t> owners(product(port.shape), -1);
  for (const HostRun *run : runs)
    for (const HostBlock &block : run->blocks)
      if (product(block.counts) > 0)
        claim(owners, block, 0, block.tensorOffset, run->tile);
}

void checkHeldAs(const Port &port, ScalarType type) {
  if (type == ScalarType::F64 || isFloat(type) != isFloat(port.type))
    fail("{} cannot be held as {}", nameOf(port.type), nameOf(type));
}

} // namespace

void checkHostBlocks(const HostStep &step, std::span<const Port> ports) {
  // A result may repeat a value, but neither side is written more often than both have room for.
  Shape room(ports.size());
  if (step.purpose == Purpose::Output)
    std::ranges::transform(ports, room.begin(),
                           [](const Port &port) { return product(port.shape); });
  for (const HostGroup &group : step.groups) {
    const Port &port = ports[group.subject];
    within([&] { return fmt::format("{} '{}'", nameOf(step.purpose), port.name); },
           [&] {
             checkHeldAs(port, group.type);
             for (const HostRun &run : group.runs) {
               int64_t elements = run.bytes / sizeOf(group.type);
               room[group.subject] += elements - checkRun(run, elements, product(port.shape));
               if (room[group.subject] < 0)
                 fail("its blocks overlap");
             }
           });
  }
}

void checkDeliveredOnce(const Program &program) {
  std::vector<std::vector<const HostRun *>> runsByPort(program.inputs.size());
  for (const Step &step : program.steps)
    if (const auto *host = std::get_if<HostStep>(&step); host && host->purpose == Purpose::Input)
      for (const HostGroup &group : host->groups)
        for (const HostRun &run : group.runs)
          runsByPort[group.subject].push_back(&run);

  for (size_t index = 0; index < runsByPort.size(); ++index) {
    const Port &port = program.inputs[index];
    within([&] { return fmt::format("input '{}'", port.name); },
           [&] { checkOneOwner(port, runsByPort[index]); });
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

void checkHeldOnce(const StateTensor &tensor) {
  std::vector<const HostRun *> runs;
  runs.reserve(tensor.runs.size());
  for (const HostRun &run : tensor.runs)
    runs.push_back(&run);
  within([&] { return fmt::format("state '{}'", tensor.port.name); },
         [&] { checkOneOwner(tensor.port, runs); });
}

} // namespace tilec
