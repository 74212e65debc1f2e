#include "tilec/Simulator/Simulator.h"

#include "LoadedProgram.h"
#include "State.h"
#include "tilec/Package/Verify.h"
#include "tilec/Simulator/Ports.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Parallel.h"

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

} // namespace

struct Simulator::Machine {
  Machine(Package loaded, const SimulatorOptions &options)
      : package(std::move(loaded)), options(options),
        partition(package.executable.target, options.communicator),
        footprints(footprintsOf(package.executable)),
        memory(partition, unionOf(footprints), residentBytes(package.executable)),
        host{package, partition, memory}, state(host), programs(footprints.size()) {}

  Package package;
  SimulatorOptions options;
  Partition partition;
  std::vector<Footprint> footprints;
  TileMemory memory;
  Host host;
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
  for (size_t index = 0; index < given.size(); ++index) {
    const Port &port = program.inputs[index];
    inputs.push_back(resized(
        coerce(given[index], port.type, describePort("input", program.inputs, index)), port.shape));
  }

  load(choice.program);
  if (machine->options.check)
    machine->memory.fillWithGarbage(machine->footprints[choice.program], executable());
  LoadedProgram &loaded = *machine->programs[choice.program];
  std::vector<Tensor> outputs;
  if (options.stop.stop_possible())
    machine->state.undoOnFailure([&] { outputs = loaded.run(inputs, options.stop); });
  else
    outputs = loaded.run(inputs, {});
  RunResult result{std::move(outputs), choice.program, loaded.cost().cycles,
                   loaded.cost().ioCycles};
  for (size_t index = 0; index < result.outputs.size(); ++index)
    result.outputs[index] =
        resized(result.outputs[index], trimmedShape(executable(), choice, index));
  return result;
}

std::vector<StoredTensor> Simulator::state() const { return machine->state.read(); }
void Simulator::loadState(std::span<const StoredTensor> tensors) { machine->state.write(tensors); }
void Simulator::reset() { machine->state.reset(); }

} // namespace tilec
