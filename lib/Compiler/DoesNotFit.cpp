#include "Job.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Parallel.h"

namespace tilec {

namespace {

/// Planning more tiles than this takes too long for an error message.
constexpr int64_t mostTilesTried = 24'000;

struct Remedy {
  std::string flags;
  CompileOptions options;
};

/// Each list is tried in order, until one of its remedies fits.
std::vector<std::vector<Remedy>> remediesToTry(const CompileOptions &given,
                                               const MemoryUse &memory) {
  std::vector<std::vector<Remedy>> kinds(4);
  auto add = [&](size_t kind, std::string flags) -> CompileOptions & {
    CompileOptions &options = kinds[kind].emplace_back(std::move(flags), given).options;
    options.withoutWeights = options.targetWasGiven = true;
    options.emit.reset();
    options.audit = options.samplesToVerify = "";
    return options;
  };
  int64_t reserved = memory.runtimeBytes + memory.codeBytes + memory.tableBytes;
  double load = double(memory.residentBytes + memory.stateBytes + memory.arenaBytes) /
                double(std::max<int64_t>(1, memory.capacity - memory.runtimeBytes -
                                                given.target.baseCodeBytes));
  if (given.precision < Precision::F16 && load < 4)
    add(0, "--precision f16").precision = Precision::F16;
  if (given.precision < Precision::F8 && load < 8 && memory.residentBytes > reserved)
    add(0, "--precision f8").precision = Precision::F8;
  if (!given.plan.empty())
    add(3, "leaving out --plan").plan.clear();
  if (!given.mayStream && memory.residentBytes > memory.shortfall)
    add(1, "leaving out --no-stream").mayStream = true;

  Target usual;
  for (int64_t factor = 2;
       kinds[2].size() < 2 && given.target.totalTiles() * factor <= mostTilesTried; factor *= 2) {
    if (double(factor) < load * 0.9)
      continue;
    if (int64_t tiles = given.target.tiles * factor; tiles <= usual.tiles)
      add(2, fmt::format("--tiles {}", tiles)).target.tiles = tiles;
    else if (int64_t chips = given.target.chips * factor; chips <= 64)
      add(2, fmt::format("--chips {}", chips)).target.chips = chips;
  }
  return kinds;
}

bool fits(const CompileOptions &options) {
  try {
    Job trial(options);
    trial.isTrial = true;
    return runPipeline(trial).memory.fits;
  } catch (const Error &) {
    return false;
  }
}

/// Only what the compiler has planned and allocated in full.
std::string checkedRemedies(const CompileOptions &options, const MemoryUse &memory) {
  Progress progress("looking for what would fit");
  Verbosity level = verbosity();
  setVerbosity(Verbosity::Quiet);
  std::vector<std::vector<Remedy>> kinds = remediesToTry(options, memory);
  std::vector<std::string> found(kinds.size());
  parallelFor(std::ssize(kinds), [&](int64_t kind) {
    auto works =
        llvm::find_if(kinds[kind], [](const Remedy &remedy) { return fits(remedy.options); });
    found[kind] = works == kinds[kind].end() ? "" : works->flags;
  });
  setVerbosity(level);
  std::erase(found, "");
  return llvm::join(found, ", ");
}

} // namespace

Error explainOverflow(const Job &job, const Lowered &lowered) {
  const MemoryUse &memory = lowered.memory;
  OperationInfo culprit = lowered.crowdedOperation.value_or(OperationInfo{});
  std::vector<Buffer> crowd = lowered.crowd;
  if (lowered.image) {
    const Program &program = lowered.image->executable.programs[memory.program];
    if (size_t(memory.peakOrigin) < program.operations.size())
      culprit = program.operations[memory.peakOrigin];
    else if (!program.operations.empty())
      culprit = program.operations.back();
    for (int32_t buffer : memory.liveBuffers)
      crowd.push_back(program.buffers[buffer]);
  }

  std::string subject = culprit.name.empty() ? "the model" : "'" + printable(culprit.name) + "'";
  std::string text =
      memory.peakTileBytes > memory.capacity
          ? fmt::format("{} does not fit: its smallest plan needs {} bytes a tile, and there are "
                        "{} ({} short)",
                        subject, withCommas(memory.peakTileBytes), withCommas(memory.capacity),
                        withCommas(memory.shortfall))
          : fmt::format("{} does not fit: its smallest plan is {} bytes short of {}", subject,
                        withCommas(memory.shortfall),
                        memory.regionOverflow
                            ? "room for code and exchange tables, which must lie in region 0"
                            : "memory that the matrix unit can write");
  if (memory.residentBytes >
      memory.capacity - memory.runtimeBytes - codeBytes(job.options.target, 0))
    text += "\n  note: the weights alone are too large, whatever the plan for this operation";
  else if (lowered.plan.policy && lowered.plan.policy->residentBytes >= 0)
    text += "\n  note: that plan already streams weights from the host";
  text += fmt::format(
      "\n  note: it has {} bytes of resident weights ({} over {}), {} of transient values, {} of "
      "code and runtime, and {} of exchange tables",
      withCommas(memory.residentBytes), humanBytes(memory.totalResidentBytes),
      countOf(job.options.target.totalTiles(), "tile"), withCommas(memory.arenaBytes),
      withCommas(memory.codeBytes + memory.runtimeBytes), withCommas(memory.tableBytes));
  if (memory.stateBytes)
    text += fmt::format("\n  note: and {} bytes of state ({} in all)",
                        withCommas(memory.stateBytes), humanBytes(memory.totalStateBytes));
  for (auto [rank, buffer] : llvm::enumerate(llvm::ArrayRef(crowd).take_front(3)))
    text += fmt::format("{} {} ({} bytes a tile)",
                        rank ? "," : "\n  note: the largest live values there are",
                        printable(buffer.name), withCommas(buffer.bytes));
  std::string remedies = checkedRemedies(job.options, memory);
  text += remedies.empty() ? "\n  note: neither a narrower precision nor a few more chips would be "
                             "enough; try a smaller batch or length"
                           : "\n  note: these would fit: " + remedies;
  return Error(text, ExitCode::DoesNotFit,
               culprit.location.empty() ? job.source : culprit.location);
}

} // namespace tilec
