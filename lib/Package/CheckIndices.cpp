#include "Checks.h"

#include "tilec/Package/Repeats.h"
#include "tilec/Package/Spills.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Text.h"

#include <algorithm>
#include <set>

namespace tilec {
namespace {

void checkIndex(std::string_view what, int64_t index, int64_t count) {
  if (index < 0 || index >= count)
    fail("there is no {} {}", what, index);
}

void checkPort(const Port &port) {
  checkRange("its rank", std::ssize(port.shape), 0, limits::rank);
  // An empty axis counts as 1, so that the strides of an empty tensor cannot overflow either.
  int64_t elements = 1;
  for (int64_t extent : port.shape) {
    checkRange("an extent", extent, 0, limits::elements);
    elements = checkedMul(elements, std::max<int64_t>(extent, 1));
  }
  checkRange("its number of elements", product(port.shape), 0, limits::elements);
  for (int64_t axis : port.dynamicAxes)
    checkIndex("axis", axis, std::ssize(port.shape));
  if (!port.range.empty() && (port.range.size() != 2 || isFloat(port.type)))
    fail("a range has two bounds, and is for integers");
}

bool sameInterface(std::span<const Port> some, std::span<const Port> others) {
  return std::ranges::equal(some, others, [](const Port &a, const Port &b) {
    return a.type == b.type && a.shape.size() == b.shape.size();
  });
}

/// Inputs come first and outputs last, outside any repeat.
void checkOrder(const Program &program, std::span<const Shape> repeats) {
  enum Stage : uint8_t { Input, Run, Output } reached = Input;
  for (size_t index = 0; index < program.steps.size(); ++index) {
    const auto *host = std::get_if<HostStep>(&program.steps[index]);
    Stage stage = !host || !isPort(host->purpose)   ? Run
                  : host->purpose == Purpose::Input ? Input
                                                    : Output;
    if (stage < reached || (stage != Run && !repeats[index].empty()))
      fail("step {}: inputs come first and outputs last, outside any repeat", index);
    reached = stage;
  }
  if (reached != Output)
    fail("the last step must be an output");
}

class IndexChecker {
public:
  IndexChecker(const Executable &executable, const Program &program)
      : executable(executable), program(program), tiles(executable.target.totalTiles()) {}

  void check() const {
    checkRange("the program's size", program.size, 0, limits::elements);
    for (const auto *ports : {&program.inputs, &program.outputs})
      for (const Port &port : *ports)
        within([&] { return fmt::format("port '{}'", port.name); }, [&] { checkPort(port); });
    std::vector<Shape> repeats = enclosingRepeats(program);
    checkOrder(program, repeats);
    int64_t executed = 0;
    for (int64_t executions : executionsByStep(program))
      executed = checkedAdd(executed, executions);
    checkRange("the number of steps to execute", executed, 1, limits::executedSteps);
    checkSteps(program, [&](size_t index) {
      std::visit([&](const auto &step) { check(step, repeats[index]); }, program.steps[index]);
    });
    for (const Buffer &buffer : program.buffers)
      within([&] { return fmt::format("buffer '{}'", buffer.name); }, [&] { check(buffer); });
    for (const OperationInfo &operation : program.operations)
      within([&] { return fmt::format("operation '{}'", operation.name); },
             [&] { check(operation); });
  }

private:
  void checkOrigin(int32_t origin) const {
    if (origin != -1)
      checkIndex("operation", origin, std::ssize(program.operations));
  }

  static void checkLinked(int32_t buffer) {
    if (buffer != -1)
      fail("it is not linked");
  }

  void checkTiles(std::span<const int32_t> list) const {
    for (int32_t tile : list)
      checkIndex("tile", tile, tiles);
    if (auto pair = std::ranges::adjacent_find(list, std::greater_equal()); pair != list.end())
      fail("tile {} is listed twice, or out of order", pair[1]);
  }

  void check(const ComputeStep &step, const Shape &repeats) const {
    for (const auto &[callTiles, call, origin] : step.calls) {
      checkOrigin(origin);
      checkTiles(callTiles);
      verify(call);
      for (const auto *side : {&call.reads, &call.writes})
        for (const Operand &operand : *side)
          checkLinked(operand.buffer);
      for (const Counter &counter : call.counters) {
        checkAdvance(counter.advance, repeats, 1);
        sweep({counter.start, counter.start}, counter.advance, repeats); // Throws on overflow.
      }
    }
  }

  void check(const ExchangeStep &step, const Shape &) const {
    for (const TransferGroup &group : step.groups) {
      checkOrigin(group.origin);
      checkLinked(group.sourceBuffer);
      checkLinked(group.destinationBuffer);
      const std::vector<int32_t> &starts = group.receiverStarts;
      if (starts.empty() || starts.front() != 0 || !std::ranges::is_sorted(starts) ||
          starts.back() != std::ssize(group.receiverTiles))
        fail("the receiver sets do not divide up their list of tiles");
      for (int32_t set = 0; set + 1 < std::ssize(starts); ++set)
        checkTiles(group.receiversOf({.receivers = set}));
      for (const Transfer &transfer : group.transfers) {
        checkIndex("tile", transfer.sender, tiles);
        checkIndex("receiver set", transfer.receivers, std::ssize(starts) - 1);
      }
    }
  }

  void check(const HostStep &step, const Shape &repeats) const {
    bool isStream = step.purpose == Purpose::Stream;
    for (const HostGroup &group : step.groups) {
      checkOrigin(group.origin);
      checkLinked(group.buffer);
      checkSubject(step.purpose, group.subject);
      checkAdvance(group.sectionAdvance, repeats, 1);
      for (const HostRun &run : group.runs) {
        checkIndex("tile", run.tile, tiles);
        checkRange("the length of a run", run.bytes, 0, limits::tileBytes);
        checkRange("the address of a run", run.address, 0, limits::elements);
        if (isStream)
          checkStream(group, run, repeats);
      }
    }
    int32_t first = step.purpose == Purpose::Output ? int32_t(program.inputs.size()) : 0;
    auto portOf = [&](int32_t subject) { return subjectOf(executable, program, first + subject); };
    if (!isStream)
      checkHostBlocks(step, portOf, repeats);
  }

  void checkSubject(Purpose purpose, int32_t subject) const {
    if (purpose == Purpose::Stream)
      return checkIndex("section", subject, std::ssize(executable.sections));
    if (isPort(purpose))
      return checkIndex(nameOf(purpose), subject,
                        std::ssize(purpose == Purpose::Input ? program.inputs : program.outputs));
    checkIndex("port or spill", subject, firstSpillOf(program) + std::ssize(executable.spills));
    if (purpose == Purpose::Store && subject < std::ssize(program.inputs))
      fail("it stores to the input '{}'", program.inputs[subject].name);
  }

  void checkStream(const HostGroup &group, const HostRun &run, const Shape &repeats) const {
    const Section &section = executable.sections[group.subject];
    ByteRange range = sweep({run.sectionOffset, checkedAdd(run.sectionOffset, run.bytes)},
                            group.sectionAdvance, repeats);
    if (range.begin < 0 || range.end > section.bytes)
      fail("it streams bytes {} to {} of '{}', which has {}", range.begin, range.end, section.name,
           section.bytes);
  }

  void check(const RepeatStep &, const Shape &) const {}
  void check(const EndStep &, const Shape &) const {}

  void check(const Buffer &buffer) const {
    checkOrigin(buffer.origin);
    if (buffer.resident != -1)
      checkIndex("resident", buffer.resident, std::ssize(executable.residents));
    checkRange("its size", buffer.bytes, 0, limits::fileBytes);
    checkRange("its number of tiles", buffer.tiles, 0, tiles);
    checkRange("its address", buffer.address, -1, limits::tileBytes);
    checkIndex("step", buffer.lastStep, std::ssize(program.steps));
    checkRange("its first step", buffer.firstStep, 0, buffer.lastStep);
  }

  void check(const OperationInfo &operation) const {
    constexpr int64_t most = int64_t{1} << 60;
    checkRange("its multiply-adds", operation.multiplyAdds, 0, most);
    checkRange("its estimated cycles", operation.estimatedCycles, 0, INT64_MAX);
    for (const GridAxis &axis : operation.grid) {
      checkRange("an axis's parts", axis.parts, 1, limits::totalTiles);
      for (int64_t size : {axis.extent, axis.block, axis.chunks})
        checkRange("an axis's size", size, 0, most);
    }
  }

  const Executable &executable;
  const Program &program;
  int64_t tiles;
};

void checkResident(const Executable &executable, const Resident &resident) {
  bool startsAsZeros = resident.isState && resident.section == -1;
  if (!startsAsZeros)
    checkIndex("section", resident.section, std::ssize(executable.sections));
  checkRange("its size", resident.bytes, 0, limits::tileBytes);
  if ((!startsAsZeros && resident.offsets.size() != resident.tiles.size()) ||
      resident.addresses.size() != resident.tiles.size())
    fail("it has {} tiles, {} offsets and {} addresses", resident.tiles.size(),
         resident.offsets.size(), resident.addresses.size());
  for (size_t piece = 0; piece < resident.tiles.size(); ++piece) {
    checkIndex("tile", resident.tiles[piece], executable.target.totalTiles());
    if (!startsAsZeros)
      checkRange("an offset into its section", resident.offsets[piece], 0,
                 executable.sections[resident.section].bytes - resident.bytes);
    checkRange("an address", resident.addresses[piece], 0, limits::elements);
    if (resident.isState && resident.addresses[piece] != resident.addresses.front())
      fail("it must have one address on all its tiles");
  }
}

void checkSpill(const Executable &executable, const Spill &spill) {
  checkRange("its number of elements", spill.elements, 0, limits::elements);
  if (spill.section == -1)
    return;
  if (!spill.isState)
    fail("it has an initial value, and is not state");
  checkIndex("section", spill.section, std::ssize(executable.sections));
  checkRange("the size of its section", executable.sections[spill.section].bytes,
             spill.elements * sizeOf(spill.type), limits::fileBytes);
}

void checkSpilledState(const Executable &executable, const StateTensor &tensor) {
  checkIndex("spill", tensor.spill, std::ssize(executable.spills));
  const Spill &spill = executable.spills[tensor.spill];
  if (!spill.isState || spill.type != tensor.type)
    fail("the spill '{}' is not state of type {}", spill.name, nameOf(tensor.type));
  if (tensor.resident != -1 || tensor.runs.size() != 1)
    fail("it lies in a spill, so it must have one run and no resident");
  const HostRun &run = tensor.runs.front();
  int64_t bytes = spill.elements * sizeOf(spill.type);
  checkRange("the length of a run", run.bytes, 0, bytes);
  checkRange("the offset of a run", run.address, 0, bytes - run.bytes);
}

/// `holders` has the tiles of each resident that is state, ascending.
void checkResidentState(const Executable &executable, const StateTensor &tensor,
                        std::span<const std::vector<int32_t>> holders) {
  for (const HostRun &run : tensor.runs) {
    checkIndex("resident", tensor.resident, std::ssize(executable.residents));
    const Resident &resident = executable.residents[tensor.resident];
    if (!std::ranges::binary_search(holders[tensor.resident], run.tile))
      fail("'{}' is not state on tile {}", resident.name, run.tile);
    checkRange("the length of a run", run.bytes, 0, resident.bytes);
    checkRange("the offset of a run", run.address, 0, resident.bytes - run.bytes);
  }
}

void checkState(const Executable &executable) {
  std::vector<std::vector<int32_t>> holders(executable.residents.size());
  for (size_t index = 0; index < holders.size(); ++index)
    if (executable.residents[index].isState)
      std::ranges::sort(holders[index] = executable.residents[index].tiles);
  std::set<std::string_view> names = {""};
  for (const StateTensor &tensor : executable.state)
    within([&] { return fmt::format("state '{}'", tensor.port.name); },
           [&] {
             if (!names.insert(tensor.port.name).second)
               fail("it has no name of its own");
             checkPort(tensor.port);
             if (tensor.spill == -1)
               checkResidentState(executable, tensor, holders);
             else
               checkSpilledState(executable, tensor);
             checkStateBlocks(tensor);
           });
}

void checkEntries(std::span<const Program> programs) {
  if (programs.empty())
    fail("it has no program");
  std::set<std::string_view> names = {""};
  const Program *first = nullptr;
  for (const Program &program : programs) {
    if (!first || program.entry != first->entry) {
      first = &program;
      if (!names.insert(program.entry).second)
        fail("the programs of entry '{}' must have a name, and lie together", program.entry);
    }
    if (!sameInterface(program.inputs, first->inputs) ||
        !sameInterface(program.outputs, first->outputs))
      fail("its programs differ in the number, types or ranks of their ports");
  }
}

} // namespace

void checkIndices(const Executable &executable) {
  for (const Section &section : executable.sections)
    checkRange("the size of a section", section.bytes, 0, limits::fileBytes);
  for (const Resident &resident : executable.residents)
    within(
        [&] {
          return fmt::format("{} '{}'", resident.isState ? "state" : "weight", resident.name);
        },
        [&] { checkResident(executable, resident); });
  for (const Spill &spill : executable.spills)
    within([&] { return fmt::format("spill '{}'", spill.name); },
           [&] { checkSpill(executable, spill); });
  checkState(executable);
  checkEntries(executable.programs);
  for (const Program &program : executable.programs)
    IndexChecker(executable, program).check();
}

} // namespace tilec
