#include "Simulate.h"

#include "Arguments.h"
#include "tilec/Formats/TensorFile.h"
#include "tilec/Package/Cost.h"
#include "tilec/Package/Verify.h"
#include "tilec/Simulator/Communicator.h"
#include "tilec/Simulator/Ports.h"
#include "tilec/Simulator/Simulator.h"
#include "tilec/Support/FileTransaction.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Stopwatch.h"
#include "tilec/Support/Text.h"
#include "tilec/Support/Tool.h"

namespace tilec {
namespace {

void say(const std::string &line) {
  if (verbosity() != Verbosity::Quiet)
    std::puts(line.c_str());
}

struct Figures {
  int64_t size = 0, cycles = 0, ioCycles = 0;
  double loadSeconds = 0, runSeconds = 0;
  int64_t spilledBytes = 0;
};

void sayCycles(const Figures &figures, const Target &target) {
  say(fmt::format(
      "{}{} modelled cycles ({}), and {} for inputs and outputs",
      figures.size ? fmt::format("size {}: ", figures.size) : "", withCommas(figures.cycles),
      humanSeconds(double(figures.cycles) / double(target.clockHz)), withCommas(figures.ioCycles)));
}

void writeStats(const std::string &path, const Figures &figures) {
  if (!path.empty())
    writeFile(path, fmt::format(R"({{
  "cycles": {},
  "io_cycles": {},
  "spilled_bytes": {},
  "size": {},
  "seconds": {{"load": {:.6f}, "run": {:.6f}}}
}}
)",
                                figures.cycles, figures.ioCycles, figures.spilledBytes,
                                figures.size, figures.loadSeconds, figures.runSeconds));
}

/// Times the program that --size or the inputs pick, or else a named entry's dearest, or else each.
/// The stats are of the largest.
void countCycles(const SimOptions &options) {
  FileTransaction files({}, {{options.stats}});
  Stopwatch loading;
  std::optional<Progress> progress("counting cycles");
  Package package = loadPackage(options.package);
  const Executable &executable = package.executable;
  std::span<const Program> programs = programsOfEntry(executable, options.entry);
  auto only = [&](size_t index) { return std::span(executable.programs).subspan(index, 1); };
  if (options.size) {
    programs = only(findProgram(executable, *options.size, options.entry));
  } else if (!options.inputs.empty()) {
    std::vector<Tensor> inputs = readInputs(options.inputs, programs[0].inputs);
    programs = only(chooseProgram(executable, inputs, options.pad, options.entry).program);
  } else if (!options.entry.empty()) {
    programs = only(dearestProgram(executable, options.entry));
  }
  double loadSeconds = loading.seconds();
  std::vector<Figures> all;
  for (const Program &program : programs) {
    Stopwatch running;
    if (options.check)
      verifyIterations(executable, program);
    ProgramCost cost = costOf(executable.target, program);
    all.push_back({program.size, cost.cycles, cost.ioCycles, loadSeconds, running.seconds(),
                   cost.spilledBytes});
  }
  progress.reset();
  for (size_t index = all.size(); index-- > 0;)
    sayCycles(all[index], executable.target);
  writeStats(options.stats, all.front());
  files.commit();
}

/// One run with data. All that a user can get wrong is found while it is constructed.
class Run {
public:
  Run(const SimOptions &options, Communicator *communicator)
      : options(options), isFirst(!communicator || communicator->rank() == 0) {
    Stopwatch stopwatch;
    progress.emplace("reading the package");
    Package package = loadPackage(options.package);
    logInfo(fmt::format("read and verified the package in {}", humanSeconds(stopwatch.seconds())));
    // Without weights, the simulator's own error is the one to give.
    size_t program = package.executable.hasWeights ? prepareFiles(package.executable) : 0;
    simulator = std::make_unique<Simulator>(
        std::move(package), SimulatorOptions{options.check, options.pad, communicator});
    simulator->load(program);
    if (!options.loadState.empty())
      loadState();
    loadSeconds = stopwatch.seconds();
  }

  void simulate() {
    Stopwatch stopwatch;
    result = simulator->run(inputs, {options.entry});
    runSeconds = stopwatch.seconds();
    logInfo(fmt::format("loaded in {}, and ran in {}", humanSeconds(loadSeconds),
                        humanSeconds(runSeconds)));
    if (!options.saveState.empty())
      state = simulator->state();
    progress.reset();
  }

  /// Results that differ from --expect are still written, to be looked at. The state is not, so
  /// that the run can be repeated.
  void report() {
    if (!isFirst)
      return;
    const Program &program = simulator->executable().programs[result.program];
    for (size_t index = 0; index < result.outputs.size(); ++index) {
      if (!options.outputFolder.empty())
        writeNpy(outputPath(index), result.outputs[index]);
      else if (verbosity() != Verbosity::Quiet)
        say(describePort("output", program.outputs, index) + ": " +
            summarise(result.outputs[index]));
    }
    Figures figures{program.size, result.cycles, result.ioCycles,
                    loadSeconds,  runSeconds,    result.spilledBytes};
    sayCycles(figures, simulator->executable().target);
    writeStats(options.stats, figures);
    std::string differences = compare(program.outputs);
    if (differences.empty() && !options.saveState.empty())
      writeSafetensors(options.saveState, state);
    files.commit();
    if (!differences.empty())
      throw Error(differences, ExitCode::Mismatch);
  }

private:
  std::string outputPath(size_t index) const {
    return fmt::format("{}/output_{}.npy", options.outputFolder, index);
  }

  /// Reads the inputs and claims the outputs. Returns the program that the inputs pick.
  size_t prepareFiles(const Executable &executable) {
    std::span<const Program> programs = programsOfEntry(executable, options.entry);
    const Program &first = programs.front();
    inputs = readInputs(options.inputs, first.inputs);
    size_t program = chooseProgram(executable, inputs, options.pad, options.entry).program;
    // The state is the one input that an output may replace.
    if (!options.loadState.empty())
      state = readTensors(options.loadState);
    if (!isFirst)
      return program;
    expected = readForPorts(options.expected, first.outputs, "output");
    if (!options.outputFolder.empty())
      createFolder(options.outputFolder);
    files.addOutput(options.saveState, /*updates=*/options.loadState);
    files.addOutput(options.stats);
    for (size_t index = 0; !options.outputFolder.empty() && index < first.outputs.size(); ++index)
      files.addOutput(outputPath(index));
    return program;
  }

  void loadState() try {
    if (state.size() == 1 && state[0].name.empty())
      fail("state is keyed by name, and an .npy file has none; --save-state writes the right form");
    simulator->loadState(state);
  } catch (const Error &error) {
    throw Error(error.what(), error.code, options.loadState);
  }

  /// Returns a line for each result that differs.
  std::string compare(std::span<const Port> ports) const {
    std::string failures;
    for (size_t index = 0; index < expected.size(); ++index) {
      const std::optional<GivenTensor> &given = expected[index];
      if (!given)
        continue;
      auto [matches, detail] =
          compareResult(result.outputs[index], given->stored, options.tolerance);
      std::string line = fmt::format("{} {} '{}': {}", describePort("output", ports, index),
                                     matches ? "matches" : "differs from", given->file, detail);
      if (matches)
        say(line);
      else
        failures += (failures.empty() ? "" : "\n  note: ") + line;
    }
    return failures;
  }

  const SimOptions &options;
  bool isFirst;
  FileTransaction files;
  /// Loading and running count as one wait.
  std::optional<Progress> progress;
  std::vector<Tensor> inputs;
  std::vector<std::optional<GivenTensor>> expected;
  std::unique_ptr<Simulator> simulator;
  RunResult result;
  std::vector<StoredTensor> state;
  double loadSeconds = 0, runSeconds = 0;
};

/// A process that failed alone would leave the others waiting, and all would print the same error.
int simulateTogether(const SimOptions &options, ProcessGroup &job) {
  if (job.rank() != 0 && verbosity() == Verbosity::Normal)
    setVerbosity(Verbosity::Quiet);
  std::unique_ptr<Run> run;
  std::exception_ptr failure;
  try {
    run = std::make_unique<Run>(options, &job);
  } catch (...) {
    failure = std::current_exception();
  }
  int code = failure ? static_cast<int>(ExitCode::BadInput) : 0;
  if (job.agree(code) == job.rank())
    std::rethrow_exception(failure);
  if (code != 0)
    return code;

  code = runTool([&] {
    run->simulate();
    return 0;
  });
  if (code != 0)
    job.abort(code);
  run->report();
  return 0;
}

} // namespace

int simulate(const SimOptions &options) {
  std::unique_ptr<ProcessGroup> job = joinMpiJob();
  if (options.timingOnly) {
    if (!job || job->rank() == 0)
      countCycles(options);
    return 0;
  }
  if (job)
    return simulateTogether(options, *job);
  Run run(options, nullptr);
  run.simulate();
  run.report();
  return 0;
}

} // namespace tilec
