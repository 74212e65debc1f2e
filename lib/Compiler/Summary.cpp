#include "Job.h"
#include "tilec/Package/Cost.h"

#include "tilec/Support/Log.h"

namespace tilec {

namespace {

void warnOfStreaming(const Job &job, const Lowered &lowered, const ProgramCost &cost) {
  const CompileOptions &options = job.options;
  // Leaves a third of the memory for values and tables.
  int64_t room = options.target.tiles * (options.target.memoryLimit - options.target.region1Base);
  int64_t bytes = cost.streamedBytes + lowered.memory.totalResidentBytes, narrowed[2] = {0, 0};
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
      humanBytes(cost.streamedBytes),
      100.0 * double(cost.byKind[size_t(CostKind::Stream)]) / double(cost.cycles), flags));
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
  if (memory.totalStateBytes)
    text += fmt::format("state            {}\n", humanBytes(memory.totalStateBytes));
  fmt::print("{}fullest tile     {} of {} bytes ({:.0f}%)\ncompiled in      {}\n", text,
             withCommas(memory.peakTileBytes), withCommas(memory.capacity),
             100.0 * double(memory.peakTileBytes) / double(memory.capacity),
             humanSeconds(job.clock.seconds()));
}

} // namespace tilec
