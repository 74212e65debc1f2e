#include "tilec/Simulator/Simulator.h"

#include "LoadedProgram.h"
#include "State.h"
#include "tilec/Package/Verify.h"
#include "tilec/Simulator/Ports.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Parallel.h"

#include <cstring>

namespace tilec {
namespace {

/// One for each program.
std::vector<Footprint> footprintsOf(const Executable &executable) {
  if (!executable.hasWeights)
    fail("the package was compiled with --no-weights, so it computes nothing\n  note: "
         "--timing-only counts its cycles");
  std::vector<Footprint> footprints(executable.programs.size(), Footprint(executable));
  parallelFor(std::ssize(footprints),
              [&](int64_t index) { footprints[index].add(executable.programs[index]); });
  return footprints;
}

Footprint unionOf(std::span<const Footprint> footprints) {
  Footprint all = footprints.front();
  for (const Footprint &footprint : footprints)
    all.add(footprint);
  return all;
}

int64_t residentBytes(const Executable &executable) {
  int64_t bytes = 0;
  for (const Resident &resident : executable.residents)
    bytes += resident.bytes * std::ssize(resident.tiles);
  return bytes;
}

/// No row moves up, so none is overwritten before it has moved.
void trimInPlace(Tensor &tensor, const Shape &shape) {
  if (tensor.shape != shape && product(shape) > 0) {
    Shape strides = rowMajorStrides(tensor.shape), position(shape.size() - 1);
    strides.pop_back();
    int64_t size = sizeOf(tensor.type), rowBytes = shape.back() * size;
    std::byte *next = tensor.data.get();
    do {
      std::memmove(next, tensor.data.get() + advanced(strides, position) * size, rowBytes);
      next += rowBytes;
    } while (nextPosition(position, shape));
  }
  tensor.shape = shape;
}

} // namespace

struct Simulator::Machine {
  Machine(Package loaded, const SimulatorOptions &options)
      : package(std::move(loaded)), options(options),
        partition(package.executable.target, options.communicator),
        footprints(footprintsOf(package.executable)),
        memory(partition, unionOf(footprints), residentBytes(package.executable)),
        host{package, partition, memory}, spills(host, options.check), state(host, spills),
        programs(footprints.size()) {}

  Package package;
  SimulatorOptions options;
  Partition partition;
  std::vector<Footprint> footprints;
  TileMemory memory;
  Host host;
  Spills spills;
  State state;
  std::vector<std::unique_ptr<LoadedProgram>> programs;
};

Simulator::Simulator(Package package, SimulatorOptions options)
    : machine(std::make_unique<Machine>(std::move(package), options)) {
  Progress progress("loading weights");
  machine->memory.populate(Footprint(executable()));
  machine->memory.loadResidents(machine->package, executable().residents);
}

Simulator::~Simulator() = default;

const Executable &Simulator::executable() const { return machine->package.executable; }

void Simulator::load(size_t index) {
  if (machine->programs.at(index))
    return;
  Progress progress("loading the program");
  const Program &program = executable().programs[index];
  auto loaded = std::make_unique<LoadedProgram>(machine->host, program);
  if (machine->options.check)
    verifyIterations(executable(), program);
  machine->memory.populate(machine->footprints[index]);
  machine->spills.requireRoomFor(program);
  machine->programs[index] = std::move(loaded);
}

RunResult Simulator::run(std::span<const Tensor> given, const RunOptions &options) {
  ProgramChoice choice = chooseProgram(executable(), given, machine->options.pad, options.entry);
  const Program &program = executable().programs[choice.program];
  if (choice.padding > 0 && machine->partition.rank == 0)
    logWarning(fmt::format("padding the inputs with zeros, from size {} to {}; the results are "
                           "right only if the model masks the padding",
                           program.size - choice.padding, program.size));
  std::vector<Tensor> inputs;
  inputs.reserve(given.size());
  for (size_t index = 0; index < given.size(); ++index)
    inputs.push_back(coerce(given[index], program.inputs[index].type,
                            describePort("input", program.inputs, index)));

  load(choice.program);
  if (machine->options.check)
    machine->memory.fillWithGarbage(machine->footprints[choice.program], executable());
  LoadedProgram &loaded = *machine->programs[choice.program];
  std::vector<Tensor> outputs;
  if (options.stop.stop_possible())
    machine->state.undoOnFailure(
        [&] { outputs = loaded.run(inputs, machine->spills, options.stop); });
  else
    outputs = loaded.run(inputs, machine->spills, {});
  RunResult result{std::move(outputs), choice.program, loaded.cost().cycles, loaded.cost().ioCycles,
                   loaded.cost().spilledBytes};
  for (size_t index = 0; index < result.outputs.size(); ++index)
    trimInPlace(result.outputs[index], trimmedShape(executable(), choice, index));
  return result;
}

std::vector<StoredTensor> Simulator::state() const { return machine->state.read(); }
void Simulator::loadState(std::span<const StoredTensor> tensors) { machine->state.write(tensors); }
void Simulator::reset() { machine->state.reset(); }

} // namespace tilec
