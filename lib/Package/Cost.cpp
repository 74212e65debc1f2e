#include "tilec/Package/Cost.h"

#include "tilec/Package/Package.h"
#include "tilec/Package/Repeats.h"
#include "tilec/Package/Walk.h"
#include "tilec/Support/Parallel.h"
#include "tilec/Target/Timing.h"
#include "tilec/Target/Workload.h"

#include <algorithm>
#include <mutex>

namespace tilec {
namespace {

void accumulate(int64_t &total, int64_t amount, int64_t iterations) {
  total = checkedAdd(total, checkedMul(amount, iterations));
}

/// On one matrix unit.
double cyclesAtPeak(const Target &target, const ComputeStep &step) {
  double cycles = 0;
  for (const auto &[tiles, call, origin] : step.calls)
    if (call.kernel == Kernel::Gemm)
      cycles += double(call.rows) * double(call.inner) * double(call.width) *
                double(product(call.times)) * double(tiles.size()) /
                timing::peakRate(target, modeOf(call));
  return cycles;
}

void addStep(ProgramCost &total, const Target &target, const Step &step, const StepCost &cost) {
  size_t unnamed = total.byOrigin.size() - 1;
  for (auto [origin, kind, cycles] : cost.shares) {
    CyclesByKind &ofOrigin = total.byOrigin[std::min(static_cast<size_t>(origin), unnamed)];
    accumulate(total.cycles, cycles, cost.iterations);
    accumulate(total.byKind[static_cast<size_t>(kind)], cycles, cost.iterations);
    accumulate(ofOrigin[static_cast<size_t>(kind)], cycles, cost.iterations);
  }
  if (const auto *compute = std::get_if<ComputeStep>(&step)) {
    accumulate(total.multiplyAdds, cost.multiplyAdds, cost.iterations);
    total.peakCycles +=
        cyclesAtPeak(target, *compute) * double(cost.iterations) / double(target.totalTiles());
  } else if (std::holds_alternative<ExchangeStep>(step)) {
    ++total.phases;
    if (cost.linkCycles >= cost.cycles)
      accumulate(total.linkBoundCycles, cost.cycles, cost.iterations);
    total.transfers += cost.transfers;
    accumulate(total.exchangedBytes, cost.bytes, cost.iterations);
  } else if (const auto *host = std::get_if<HostStep>(&step)) {
    if (isPort(host->purpose))
      accumulate(total.ioCycles, cost.cycles, cost.iterations);
    else if (host->purpose == Purpose::Stream)
      accumulate(total.streamedBytes, cost.bytes, cost.iterations);
    else
      accumulate(total.spilledBytes, cost.bytes, cost.iterations);
  }
}

/// For each tile, its calls in a compute step, or its sends and receives in a phase.
Shape entriesByTile(const Target &target, const Step &step) {
  Shape entries;
  if (const auto *compute = std::get_if<ComputeStep>(&step)) {
    entries.resize(target.totalTiles());
    for (const TileCall &tileCall : compute->calls)
      for (int32_t tile : tileCall.tiles)
        ++entries[tile];
  } else if (const auto *exchange = std::get_if<ExchangeStep>(&step)) {
    entries.resize(target.totalTiles());
    for (const TransferGroup &group : exchange->groups) {
      Shape uses(group.receiverStarts.size());
      for (const Transfer &transfer : group.transfers) {
        ++entries[transfer.sender];
        ++uses[transfer.receivers];
      }
      for (size_t set = 0; set + 1 < uses.size(); ++set)
        for (int32_t at = group.receiverStarts[set]; at < group.receiverStarts[set + 1]; ++at)
          entries[group.receiverTiles[at]] += uses[set];
    }
  }
  return entries;
}

Shape heldBytesByTile(const Executable &executable, bool isState) {
  Shape bytes(executable.target.totalTiles());
  for (const Resident &resident : executable.residents)
    if (resident.isState == isState)
      for (int32_t tile : resident.tiles)
        bytes[tile] += resident.bytes;
  return bytes;
}

} // namespace

std::span<const std::string_view> enumNames(CostKind) {
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> all(enumNames(Kernel{}).begin(), enumNames(Kernel{}).end());
    all.insert(all.end(), {"exchange", "stream", "spill"});
    return all;
  }();
  static_assert(static_cast<int>(CostKind::Gather) == static_cast<int>(Kernel::Gather));
  return names;
}

ProgramCost costOf(const Target &target, const Program &program) {
  Shape executions = executionsByStep(program);
  ProgramCost total;
  total.steps.resize(program.steps.size());
  total.byOrigin.resize(program.operations.size() + 1);
  parallelFor(std::ssize(program.steps), [&](int64_t index) {
    total.steps[index] = costOf(target, program.steps[index]);
    total.steps[index].iterations = executions[index];
  });
  for (size_t index = 0; index < program.steps.size(); ++index)
    addStep(total, target, program.steps[index], total.steps[index]);
  return total;
}

ReservedBytes reservedBytes(const Target &target, const Program &program) {
  Shape stored(target.totalTiles()), tables(target.totalTiles());
  std::mutex mutex;
  parallelFor(std::ssize(program.steps), [&](int64_t index) {
    Shape entries = entriesByTile(target, program.steps[index]);
    bool isPhase = std::holds_alternative<ExchangeStep>(program.steps[index]);
    std::scoped_lock lock(mutex);
    for (size_t tile = 0; tile < entries.size(); ++tile) {
      if (entries[tile] == 0)
        continue;
      stored[tile] += isPhase ? 1 : entries[tile];
      tables[tile] += isPhase ? tableEntryBytes(entries[tile]) : 0;
    }
  });

  ReservedBytes reserved;
  reserved.storedItems = std::ranges::max(stored);
  reserved.tableEntries = std::ranges::max(tables);
  reserved.code = codeBytes(target, reserved.storedItems);
  reserved.tables = tableBytes(target, reserved.tableEntries);
  reserved.floor = target.memoryBase + target.runtimeBytes + reserved.code + reserved.tables;
  return reserved;
}

size_t dearestProgram(const Executable &executable, std::string_view entry) {
  std::span<const Program> programs = programsOfEntry(executable, entry);
  Shape cycles(programs.size());
  for (size_t index = 0; programs.size() > 1 && index < programs.size(); ++index)
    cycles[index] = costOf(executable.target, programs[index]).cycles;
  return &programs[std::ranges::max_element(cycles) - cycles.begin()] - executable.programs.data();
}

std::vector<int64_t> residentBytesByTile(const Executable &executable) {
  return heldBytesByTile(executable, /*isState=*/false);
}

std::vector<int64_t> stateBytesByTile(const Executable &executable) {
  return heldBytesByTile(executable, /*isState=*/true);
}

} // namespace tilec
