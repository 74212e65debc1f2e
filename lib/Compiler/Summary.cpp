#include "Job.h"
#include "tilec/Package/Cost.h"
#include "tilec/Report/Report.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Log.h"
#include "tilec/Target/Timing.h"

#include <nlohmann/json.hpp>

namespace tilec {

namespace {

using Json = nlohmann::ordered_json;

/// The model's own multiply-adds, without padding, with every matrix unit at its peak.
int64_t rooflineCycles(const Program &program, const Target &target) {
  double cycles = 0;
  for (const OperationInfo &operation : program.operations) {
    GemmMode mode = parseEnum<GemmMode>(operation.precision).value_or(GemmMode::F32);
    cycles += double(operation.multiplyAdds) / double(timing::peakRate(mode) * target.totalTiles());
  }
  return int64_t(std::ceil(cycles));
}

void addCost(Json &stats, const Program &program, const Target &target) {
  ProgramCost cost = costOf(target, program);
  stats.update({{"cycles", cost.cycles},
                {"io_cycles", cost.ioCycles},
                {"streamed_bytes", cost.streamedBytes},
                {"exchange_phases", cost.phases},
                {"transfers", cost.transfers},
                {"multiply_adds", cost.multiplyAdds},
                {"roofline_cycles", rooflineCycles(program, target)}});
  Json &byKind = stats["cycles_by_kind"] = Json::object();
  for (auto [kind, cycles] : llvm::enumerate(cost.byKind))
    if (cycles)
      byKind[std::string(nameOf(CostKind(kind)))] = cycles;
}

std::string statsOf(const Job &job, const Lowered &lowered, const Program &program) {
  const MemoryUse &memory = lowered.memory;
  Json stats = {{"fits", memory.fits}};
  addCost(stats, program, job.options.target);
  stats.update({{"peak_tile_bytes", memory.peakTileBytes},
                {"resident_bytes", memory.totalResidentBytes},
                {"shortfall_bytes", memory.shortfall},
                {"peak_step", memory.peakStep},
                {"fullest_tile",
                 {{"weights", memory.residentBytes},
                  {"transients", memory.arenaBytes},
                  {"code", memory.codeBytes},
                  {"tables", memory.tableBytes},
                  {"runtime", memory.runtimeBytes}}}});
  if (const ConsolidationSummary &saved = lowered.consolidation; saved.cyclesBefore)
    stats["before_consolidation"] = {{"cycles", saved.cyclesBefore},
                                     {"exchange_phases", saved.phasesBefore}};
  stats["seconds"]["total"] = job.clock.seconds();
  for (const auto &[stage, seconds] : job.seconds)
    stats["seconds"][stage] = seconds;
  return stats.dump(2) + "\n";
}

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
      "of "
      "the cycles\n  note: by their size, they would be resident with {}",
      humanBytes(cost.streamedBytes),
      100.0 * double(cost.byKind[size_t(CostKind::Stream)]) / double(cost.cycles), flags));
}

} // namespace

void writeReports(const Job &job, const Lowered &lowered, const Error *failure) {
  const CompileOptions &options = job.options;
  // A plan that was never lowered has no steps to show.
  Executable blank{.target = options.target,
                   .programs = {{.steps = {HostStep{Purpose::Input}, HostStep{Purpose::Output}}}}};
  const Executable &executable = lowered.image ? lowered.image->executable : blank;
  if (!options.report.empty()) {
    ReportOptions report{.title = job.source};
    if (failure) {
      report.program = lowered.memory.program;
      report.doesNotFit = {failure->what(), lowered.memory.peakStep};
    }
    writeFile(options.report, renderReport(executable, report));
  }
  if (!options.stats.empty())
    writeFile(options.stats, statsOf(job, lowered, executable.programs[0]));
}

void printSummary(const Job &job, const Lowered &lowered) {
  if (verbosity() == Verbosity::Quiet)
    return;
  const Executable &executable = lowered.image->executable;
  const Target &target = executable.target;
  const MemoryUse &memory = lowered.memory;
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
        "modelled cycles  {} ({} at {:g} GHz){}\nmatrix units     {:.1f}% of their peak\n",
        withCommas(cost.cycles), humanSeconds(double(cost.cycles) / double(target.clockHz)),
        double(target.clockHz) / 1e9, program.size ? fmt::format(" at size {}", program.size) : "",
        100 * cost.peakCycles / double(std::max<int64_t>(cost.cycles, 1)));
  }
  fmt::print("{}fullest tile     {} of {} bytes ({:.0f}%)\ncompiled in      {}\n", text,
             withCommas(memory.peakTileBytes), withCommas(memory.capacity),
             100.0 * double(memory.peakTileBytes) / double(memory.capacity),
             humanSeconds(job.clock.seconds()));
}

} // namespace tilec
