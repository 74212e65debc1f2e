#include "Job.h"
#include "tilec/Package/Cost.h"
#include "tilec/Package/Spills.h"

#include "tilec/Support/Log.h"

#include <set>

namespace tilec {

namespace {

/// Each section counts once, though a loop around it may have it sent many times.
int64_t streamedSectionBytes(const Executable &executable) {
  std::set<int32_t> sections;
  for (const Step &step : executable.programs[0].steps)
    if (const auto *host = std::get_if<HostStep>(&step); host && host->purpose == Purpose::Stream)
      for (const HostGroup &group : host->groups)
        sections.insert(group.subject);
  int64_t bytes = 0;
  for (int32_t section : sections)
    bytes += executable.sections[section].bytes;
  return bytes;
}

void warnOfStreaming(const Job &job, const Lowered &lowered, const ProgramCost &cost) {
  const CompileOptions &options = job.options;
  // Leaves a third of the memory for values and tables.
  int64_t room = options.target.tiles * (options.target.memoryLimit - options.target.region1Base);
  int64_t homeless = std::min(cost.streamedBytes, streamedSectionBytes(lowered.image->executable));
  int64_t bytes = homeless + lowered.memory.totalResidentBytes, narrowed[2] = {0, 0};
  for (auto [weight, section] :
       llvm::zip(lowered.image->weights, lowered.image->executable.sections))
    for (int64_t size : {1, 2})
      narrowed[size - 1] +=
          section.bytes * std::min(size, sizeOf(weight.layout.type)) / sizeOf(weight.layout.type);
  std::string flags =
      fmt::format("--chips {}", std::max(ceilDiv(bytes, room), options.target.chips + 1));
  if (int64_t tiles = ceilDiv(bytes * options.target.tiles, room * options.target.chips);
      tiles > options.target.tiles && tiles <= Target{}.tiles)
    flags = fmt::format("--tiles {}", tiles);
  for (Precision precision : {Precision::F16, Precision::F8})
    if (options.precision < precision &&
        narrowed[precision == Precision::F16] <= room * options.target.chips) {
      flags = fmt::format("--precision {}, or {}", nameOf(precision), flags);
      break;
    }
  logWarning(fmt::format(
      "{} of weights do not fit, and are streamed from the host on each run, which takes {:.0f}% "
      "of the cycles\n  note: by their size, they would be resident with {}",
      humanBytes(homeless),
      100.0 * double(cost.byKind[size_t(CostKind::Stream)]) / double(cost.cycles), flags));
}

void warnOfSpilling(const ProgramCost &cost) {
  if (cost.spilledBytes)
    logWarning(
        fmt::format("values do not fit on the tiles, so {} are spilled to or from the host on each "
                    "run, which takes {:.0f}% of the cycles\n  note: more tiles or chips would "
                    "hold more; --no-stream forbids it",
                    humanBytes(cost.spilledBytes),
                    100.0 * double(cost.byKind[size_t(CostKind::Spill)]) / double(cost.cycles)));
}

/// Why an op of this kind runs in `loop`, and what else may serve.
std::string_view reasonForLoop(std::string_view kind) {
  switch (parseEnum<TaskKind>(kind).value_or(TaskKind::Map)) {
  case TaskKind::Scatter:
    return "it applies its updates in order, one at a time; many are shared out among the tiles "
           "only if they overwrite, add, multiply or take an extreme, and the target is small "
           "enough";
  case TaskKind::Segments:
    return "no other kernel writes to places that data chooses; wide rows cost less for each "
           "element";
  case TaskKind::Scan:
    return "each step of a running total needs the one before";
  case TaskKind::Fold:
    return "it is a reduction that no other kernel does; they multiply floats or 8-bit integers, "
           "and take sums and extremes of stored values";
  default:
    return "its operands, or the copies that arrange them, come in runs too short or too scattered "
           "for another kernel";
  }
}

void warnOfLoops(const Program &program, const ProgramCost &cost) {
  constexpr auto loop = size_t(CostKind::Loop);
  // On a few elements, `loop` is as quick as any kernel.
  constexpr int64_t negligible = 10'000;
  if (cost.byKind[loop] <= std::max(cost.cycles / 4, negligible) || program.operations.empty())
    return;
  auto byOperation = std::span(cost.byOrigin).first(program.operations.size());
  auto worst = std::ranges::max_element(byOperation, {}, [](const auto &own) { return own[loop]; });
  const OperationInfo &operation = program.operations[worst - byOperation.begin()];
  auto percent = [&](int64_t cycles) { return 100.0 * double(cycles) / double(cost.cycles); };
  logWarning(fmt::format(
      "the slow kernel `loop` takes {:.0f}% of the cycles, and {:.0f}% in '{}' alone\n  note: {}{}",
      percent(cost.byKind[loop]), percent((*worst)[loop]), printable(operation.name),
      operation.location.empty() ? "" : fmt::format("at {}: ", printable(operation.location)),
      reasonForLoop(operation.kind)));
}

} // namespace

void printSummary(const Job &job, const Lowered &lowered) {
  if (verbosity() == Verbosity::Quiet)
    return;
  const Executable &executable = lowered.image->executable;
  const Target &target = executable.target;
  const MemoryUse &memory = lowered.memory;
  bool hasEntries = executable.programs.front().entry != executable.programs.back().entry;
  std::string text;
  for (const Program &program : executable.programs) {
    ProgramCost cost = costOf(target, program);
    if (cost.streamedBytes && &program == executable.programs.data())
      warnOfStreaming(job, lowered, cost);
    if (&program == &executable.programs[dearestProgram(executable, program.entry)]) {
      warnOfSpilling(cost);
      warnOfLoops(program, cost);
    }
    int64_t shards = 0;
    for (const Buffer &buffer : program.buffers)
      shards += buffer.tiles;
    logInfo(fmt::format("{} shards, {} phases, {} transfers", withCommas(shards),
                        withCommas(cost.phases), withCommas(cost.transfers)));
    text += fmt::format(
        "modelled cycles  {} ({} at {:g} GHz){}\ninput and output {} more ({} in all)\n"
        "matrix units     {:.1f}% of their peak\n",
        withCommas(cost.cycles), humanSeconds(double(cost.cycles) / double(target.clockHz)),
        double(target.clockHz) / 1e9,
        (hasEntries ? " for " + printable(program.entry) : "") +
            (program.size ? fmt::format(" at size {}", program.size) : ""),
        withCommas(cost.ioCycles),
        humanSeconds(double(cost.cycles + cost.ioCycles) / double(target.clockHz)),
        100 * cost.peakCycles / double(std::max<int64_t>(cost.cycles, 1)));
  }
  if (lowered.mesh && (target.chips > 1 || lowered.mesh->microbatches > 1))
    text += fmt::format("mesh             {}\n", describe(*lowered.mesh, target.chips));
  if (int64_t bytes = memory.totalStateBytes + spilledStateBytes(executable))
    text += fmt::format("state            {}\n", humanBytes(bytes));
  fmt::print("{}fullest tile     {} of {} bytes ({:.0f}%)\ncompiled in      {}\n", text,
             withCommas(memory.peakTileBytes), withCommas(memory.capacity),
             100.0 * double(memory.peakTileBytes) / double(memory.capacity),
             humanSeconds(job.clock.seconds()));
}

} // namespace tilec
