#include "Job.h"
#include "tilec/Package/Cost.h"
#include "tilec/Package/Package.h"
#include "tilec/Package/Spills.h"
#include "tilec/Report/Report.h"
#include "tilec/Support/Files.h"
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
    cycles += double(operation.multiplyAdds) /
              (timing::peakRate(target, mode) * double(target.totalTiles()));
  }
  return int64_t(std::ceil(cycles));
}

void addCost(Json &stats, const Program &program, const Target &target) {
  ProgramCost cost = costOf(target, program);
  stats.update({{"cycles", cost.cycles},
                {"io_cycles", cost.ioCycles},
                {"link_bound_cycles", cost.linkBoundCycles},
                {"streamed_bytes", cost.streamedBytes},
                {"spilled_bytes", cost.spilledBytes},
                {"exchange_phases", cost.phases},
                {"transfers", cost.transfers},
                {"multiply_adds", cost.multiplyAdds},
                {"roofline_cycles", rooflineCycles(program, target)}});
  Json &byKind = stats["cycles_by_kind"] = Json::object();
  for (auto [kind, cycles] : llvm::enumerate(cost.byKind))
    if (cycles)
      byKind[std::string(nameOf(CostKind(kind)))] = cycles;
}

std::string statsOf(const Job &job, const Lowered &lowered, const Executable &executable) {
  const MemoryUse &memory = lowered.memory;
  Json stats = {{"fits", memory.fits}};
  addCost(stats, executable.programs[0], executable.target);
  for (const std::string &entry : entriesOf(executable))
    addCost(stats["entries"][entry] = Json::object(),
            executable.programs[dearestProgram(executable, entry)], executable.target);
  stats.update({{"peak_tile_bytes", memory.peakTileBytes},
                {"resident_bytes", memory.totalResidentBytes},
                {"state_bytes", memory.totalStateBytes + spilledStateBytes(executable)},
                {"shortfall_bytes", memory.shortfall},
                {"peak_step", memory.peakStep},
                {"fullest_tile",
                 {{"weights", memory.residentBytes},
                  {"state", memory.stateBytes},
                  {"transients", memory.arenaBytes},
                  {"code", memory.codeBytes},
                  {"tables", memory.tableBytes},
                  {"runtime", memory.runtimeBytes}}}});
  if (const std::optional<Mesh> &mesh = lowered.mesh)
    stats["mesh"] = {{"replicas", mesh->replicas},
                     {"stages", mesh->stages},
                     {"parts", mesh->parts},
                     {"microbatches", mesh->microbatches}};
  if (lowered.estimatedCycles)
    stats["estimated_cycles"] = lowered.estimatedCycles;
  if (const ConsolidationSummary &saved = lowered.consolidation; saved.cyclesBefore)
    stats["before_consolidation"] = {{"cycles", saved.cyclesBefore},
                                     {"exchange_phases", saved.phasesBefore}};
  stats["seconds"]["total"] = job.clock.seconds();
  for (const auto &[stage, seconds] : job.seconds)
    stats["seconds"][stage] = seconds;
  return stats.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

MemoryEstimate estimateOf(const Lowered &lowered) {
  const MemoryUse &memory = lowered.memory;
  return {.codeBytes = memory.codeBytes,
          .tableBytes = memory.tableBytes,
          .weightBytes = memory.residentBytes,
          .stateBytes = memory.stateBytes,
          .transientBytes = memory.arenaBytes,
          .tensors = lowered.crowd};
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
      if (!lowered.image)
        report.doesNotFit->estimate = estimateOf(lowered);
    }
    writeFile(options.report, renderReport(executable, report));
  }
  if (!options.stats.empty())
    writeFile(options.stats, statsOf(job, lowered, executable));
}

} // namespace tilec
