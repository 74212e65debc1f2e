#include "Job.h"
#include "tilec/Package/Walk.h"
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

/// The operation at which most bytes are live, and those values, largest first.
struct Peak {
  OperationInfo operation;
  std::vector<Buffer> values;
};

Peak peakOf(const Lowered &lowered) {
  Peak peak{lowered.crowdedOperation.value_or(OperationInfo{}), lowered.crowd};
  if (!lowered.image)
    return peak;
  const MemoryUse &memory = lowered.memory;
  const Program &program = lowered.image->executable.programs[memory.program];
  if (size_t(memory.peakOrigin) < program.operations.size())
    peak.operation = program.operations[memory.peakOrigin];
  else if (!program.operations.empty())
    peak.operation = program.operations.back();
  for (int32_t buffer : memory.liveBuffers)
    peak.values.push_back(program.buffers[buffer]);
  return peak;
}

/// One use of the fullest tile's memory.
struct Part {
  std::string_view name;
  int64_t bytes = 0;
  /// Over the whole machine, where a user would know that figure.
  int64_t totalBytes = 0;
};
constexpr std::string_view transients = "transient values";

/// Largest first, and none is empty.
std::vector<Part> partsOf(const MemoryUse &memory) {
  std::vector<Part> parts = {{"resident weights", memory.residentBytes, memory.totalResidentBytes},
                             {"state", memory.stateBytes, memory.totalStateBytes},
                             {transients, memory.arenaBytes},
                             {"code and runtime", memory.codeBytes + memory.runtimeBytes},
                             {"exchange tables", memory.tableBytes}};
  std::erase_if(parts, [](const Part &part) { return part.bytes == 0; });
  std::ranges::stable_sort(parts, std::greater(), &Part::bytes);
  return parts;
}

std::string textOf(const Part &part) {
  return fmt::format("{} bytes of {}{}", withCommas(part.bytes), part.name,
                     part.totalBytes ? " (" + humanBytes(part.totalBytes) + " over all tiles)"
                                     : "");
}

std::string shortageText(const MemoryUse &memory, const Part &largest) {
  if (memory.peakTileBytes > memory.capacity && memory.regionOverflow < memory.shortfall)
    return fmt::format("the most room goes to {}; its smallest plan needs {} bytes a tile, and "
                       "there are {} ({} short)",
                       largest.name, withCommas(memory.peakTileBytes), withCommas(memory.capacity),
                       withCommas(memory.shortfall));
  return fmt::format("its smallest plan is {} bytes short of {}", withCommas(memory.shortfall),
                     memory.regionOverflow
                         ? "room for code and exchange tables, which must lie in region 0"
                         : "memory that the matrix unit can write");
}

std::string valuesText(llvm::ArrayRef<Buffer> values) {
  auto text = [](const Buffer &value) {
    return fmt::format("{} ({} bytes a tile)", printable(value.name), withCommas(value.bytes));
  };
  return llvm::join(llvm::map_range(values.take_front(3), text), ", ");
}

/// Of the operations that no loop holds, how many there are and the first few.
std::pair<size_t, std::string> unrolledOperationsOf(const Program &program) {
  llvm::SetVector<int32_t> origins;
  std::vector<Shape> repeats = enclosingRepeats(program);
  for (auto [step, around] : llvm::zip(program.steps, repeats))
    if (const auto *compute = std::get_if<ComputeStep>(&step); compute && around.empty())
      for (const TileCall &call : compute->calls)
        if (call.origin >= 0)
          origins.insert(call.origin);
  auto name = [&](int32_t origin) {
    return "'" + printable(program.operations[origin].name) + "'";
  };
  return {origins.size(),
          llvm::join(llvm::map_range(origins.getArrayRef().take_front(3), name), ", ")};
}

/// Empty, unless it is the length of the program that crowds region 0.
std::string noLoopText(const Lowered &lowered) {
  constexpr size_t manyOperations = 300;
  if (!lowered.memory.regionOverflow || !lowered.image)
    return "";
  auto [count, names] =
      unrolledOperationsOf(lowered.image->executable.programs[lowered.memory.program]);
  if (count < manyOperations)
    return "";
  return fmt::format(
      "\n  note: no loop formed around {} operations ({}, …), so each has its own code and tables"
      "\n  note: layers form a loop only if they follow one another, with the same operations, "
      "shapes and types",
      withCommas(int64_t(count)), names);
}

} // namespace

Error explainOverflow(const Job &job, const Lowered &lowered) {
  const MemoryUse &memory = lowered.memory;
  std::vector<Part> parts = partsOf(memory);
  Peak peak = peakOf(lowered);
  // Weights, state, code and tables belong to the whole model, and to no one operation.
  bool isFull = memory.peakTileBytes > memory.capacity && memory.regionOverflow < memory.shortfall;
  bool blamesOperation = !peak.operation.name.empty() &&
                         (isFull ? parts[0].name == transients : !memory.regionOverflow);

  std::string text =
      fmt::format("{} does not fit: {}",
                  blamesOperation ? "'" + printable(peak.operation.name) + "'" : "the model",
                  shortageText(memory, parts[0]));
  text += "\n  note: the fullest tile has " + llvm::join(llvm::map_range(parts, textOf), ", ");
  if (lowered.plan.policy && lowered.plan.policy->residentBytes >= 0)
    text += "\n  note: that plan already streams weights from the host";
  if (!peak.values.empty() && (blamesOperation || memory.arenaBytes > memory.shortfall))
    text += "\n  note: the largest values at the peak are " + valuesText(peak.values);
  if (std::string why = noLoopText(lowered); !why.empty())
    return Error(text + why, ExitCode::DoesNotFit, job.source);
  std::string remedies = checkedRemedies(job.options, memory);
  text += remedies.empty() ? "\n  note: neither a narrower precision nor a few more chips would be "
                             "enough; try a smaller batch or length"
                           : "\n  note: any one of these would fit: " + remedies;
  bool hasPlace = blamesOperation && !peak.operation.location.empty();
  return Error(text, ExitCode::DoesNotFit, hasPlace ? peak.operation.location : job.source);
}

} // namespace tilec
