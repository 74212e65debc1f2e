#include "tilec/Simulator/Simulator.h"

#include "LoadedProgram.h"
#include "tilec/Formats/StoredTensor.h"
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

struct Simulator::State {
  State(Package loaded, const SimulatorOptions &options)
      : package(std::move(loaded)), options(options),
        partition(package.executable.target, options.communicator),
        footprints(footprintsOf(package.executable)),
        memory(partition, unionOf(footprints), residentBytes(package.executable)),
        programs(footprints.size()) {}

  Package package;
  SimulatorOptions options;
  Partition partition;
  std::vector<Footprint> footprints;
  TileMemory memory;
  std::vector<std::unique_ptr<LoadedProgram>> programs;
};

Simulator::Simulator(Package package, SimulatorOptions options)
    : state(std::make_unique<State>(std::move(package), options)) {
  Progress progress("loading weights");
  state->memory.populate(Footprint(executable()));
  state->memory.loadWeights(state->package);
}

Simulator::~Simulator() = default;

const Executable &Simulator::executable() const { return state->package.executable; }

void Simulator::load(size_t index) {
  if (state->programs.at(index))
    return;
  Progress progress("loading the program");
  const Program &program = executable().programs[index];
  auto loaded = std::make_unique<LoadedProgram>(
      Host{state->package, program, state->partition, state->memory});
  if (state->options.check)
    verifyIterations(executable(), program);
  state->memory.populate(state->footprints[index]);
  state->programs[index] = std::move(loaded);
}

RunResult Simulator::run(std::span<const Tensor> given) {
  ProgramChoice choice = chooseProgram(executable(), given, state->options.pad);
  const Program &program = executable().programs[choice.program];
  if (choice.padding > 0 && state->partition.rank == 0)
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
  if (state->options.check)
    state->memory.fillWithGarbage(state->footprints[choice.program], executable());
  LoadedProgram &loaded = *state->programs[choice.program];
  RunResult result{loaded.run(inputs), choice.program, loaded.cost().cycles,
                   loaded.cost().ioCycles};
  for (size_t index = 0; index < result.outputs.size(); ++index)
    result.outputs[index] =
        resized(result.outputs[index], trimmedShape(executable(), choice, index));
  return result;
}

} // namespace tilec
