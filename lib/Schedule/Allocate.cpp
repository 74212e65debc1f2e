#include "tilec/Schedule/Allocate.h"

#include "Arena.h"
#include "Phases.h"
#include "Residents.h"

#include "tilec/Package/Cost.h"
#include "tilec/Schedule/Timetables.h"
#include "tilec/Support/Parallel.h"

#include <algorithm>

using namespace tilec::schedule;

namespace tilec {
namespace {

/// Each program has its own code and tables, and the residents lie above those of all.
ReservedBytes largestReservation(const Executable &executable) {
  std::vector<ReservedBytes> reserved(executable.programs.size());
  parallelFor(std::ssize(reserved), [&](int64_t index) {
    reserved[index] = reservedBytes(executable.target, executable.programs[index]);
  });
  return std::ranges::max(reserved, {}, &ReservedBytes::floor);
}

/// Raises the residents until their gemm weights lie in region 1, as far as the arena's elements
/// leave room.
int64_t raisedCeiling(const Target &target, const ResidentLayout &residents, int64_t ceiling,
                      int64_t arenaBottom) {
  if (residents.weightsDepth == 0)
    return ceiling;
  int64_t wanted = roundUp(target.region1Base + residents.weightsDepth, bufferAlignment);
  int64_t highest = elementsOf(target).around(arenaBottom).begin;
  return std::max(ceiling, std::min(wanted, highest / bufferAlignment * bufferAlignment));
}

void assignResidents(Executable &executable, const ResidentLayout &layout, int64_t ceiling) {
  for (size_t index = 0; index < executable.residents.size(); ++index) {
    Shape &addresses = executable.residents[index].addresses;
    addresses.clear();
    for (int64_t depth : layout.depths[index])
      addresses.push_back(ceiling - depth);
  }
}

void assignBuffers(Program &program, const Usage &usage, const Arena &arena) {
  for (int32_t index = 0; index < std::ssize(program.buffers); ++index) {
    Buffer &buffer = program.buffers[index];
    LiveRange range = usage.liveRangeOf(index);
    buffer.address = arena.addresses[index].value_or(-1);
    buffer.firstStep = range.empty() ? 0 : usage.stepAt(range.first);
    buffer.lastStep = range.empty() ? 0 : usage.stepAt(range.last);
  }
}

/// Moves an arena that does not fit clear of the residents, past the end of memory. It moves by
/// whole elements, so the rejected plan keeps about the cycles that it would have had.
void moveClear(Arena &arena, const Target &target) {
  for (std::optional<int64_t> &address : arena.addresses)
    if (address)
      *address += roundUp(arena.shortfall, target.region1Element);
}

int32_t originAt(const Program &program, const Usage &usage, int32_t moment) {
  int32_t index = usage.stepAt(moment);
  const Step &step = program.steps[index];
  if (const auto *compute = std::get_if<ComputeStep>(&step); compute && !compute->calls.empty())
    return compute->calls[moment - usage.momentsOf(index).first].origin;
  if (const auto *phase = std::get_if<ExchangeStep>(&step); phase && !phase->groups.empty())
    return std::ranges::max_element(phase->groups, {},
                                    [&](const TransferGroup &group) {
                                      return program.buffers[group.destinationBuffer].bytes;
                                    })
        ->origin;
  if (const auto *host = std::get_if<HostStep>(&step); host && !host->groups.empty())
    return host->groups.front().origin;
  return -1;
}

void describePeak(const Program &program, const Usage &usage, MemoryUse &use) {
  Shape live = liveBytesByMoment(program, usage);
  if (live.empty())
    return;
  // A peak may last from the start of a repeat, which is no operation's doing: look along it.
  auto moment = static_cast<int32_t>(std::ranges::max_element(live) - live.begin());
  for (int32_t later = moment; later < std::ssize(live) && use.peakOrigin < 0; ++later)
    if (live[later] == live[moment] && (use.peakOrigin = originAt(program, usage, later)) >= 0)
      moment = later;
  use.peakStep = usage.stepAt(moment);

  for (int32_t buffer = 0; buffer < std::ssize(program.buffers); ++buffer)
    if (program.buffers[buffer].resident < 0 && usage.liveRangeOf(buffer).holds(moment))
      use.liveBuffers.push_back(buffer);
  std::ranges::stable_sort(use.liveBuffers, std::greater(),
                           [&](int32_t buffer) { return program.buffers[buffer].bytes; });
}

MemoryUse summarize(const Executable &executable, const ReservedBytes &reserved, int64_t ceiling,
                    int32_t fullestTile, int64_t arenaBottom, int64_t arenaShortfall) {
  const Target &target = executable.target;
  MemoryUse use;
  use.regionOverflow = std::max<int64_t>(reserved.floor - target.region1Base, 0);
  use.shortfall = std::max(arenaShortfall, use.regionOverflow);
  use.fits = use.shortfall == 0;
  use.capacity = target.memoryLimit - target.memoryBase;
  use.runtimeBytes = target.runtimeBytes;
  use.codeBytes = reserved.code;
  use.tableBytes = reserved.tables;
  use.arenaBytes = target.memoryLimit - arenaBottom;
  use.peakTileBytes = ceiling - target.memoryBase + use.arenaBytes;
  use.fullestTile = fullestTile;
  for (const Resident &resident : executable.residents) {
    int64_t &total = resident.isState ? use.totalStateBytes : use.totalResidentBytes;
    total += resident.bytes * std::ssize(resident.tiles);
    if (resident.isState)
      use.stateBytes += resident.bytes * std::ranges::count(resident.tiles, fullestTile);
  }
  use.residentBytes = ceiling - reserved.floor - use.stateBytes;
  return use;
}

MemoryUse assignAddresses(Executable &executable) {
  const Target &target = executable.target;
  std::vector<Program> &programs = executable.programs;
  if (programs.empty())
    fail("there is no program to allocate");

  std::vector<Usage> usages;
  std::vector<Demands> demands;
  for (const Program &program : programs) {
    usages.emplace_back(program);
    demands.push_back(demandsOf(target, program));
  }

  ReservedBytes reserved = largestReservation(executable);
  ResidentLayout residents = layOutResidents(executable, demands);
  int64_t ceiling = roundUp(reserved.floor + residents.depth, bufferAlignment);
  std::vector<Arena> arenas(programs.size());
  parallelFor(std::ssize(programs), [&](int64_t index) {
    arenas[index] = packArena(target, programs[index], usages[index], demands[index], ceiling);
  });

  // A program can fall short of region 1 with a smaller arena than one that fits.
  int64_t arenaBottom = std::ranges::min_element(arenas, {}, &Arena::bottom)->bottom;
  auto worst = std::ranges::max_element(
      arenas, {}, [](const Arena &arena) { return std::pair(arena.shortfall, -arena.bottom); });
  MemoryUse use = summarize(executable, reserved, ceiling, residents.fullestTile, arenaBottom,
                            worst->shortfall);
  use.program = static_cast<int32_t>(worst - arenas.begin());
  describePeak(programs[use.program], usages[use.program], use);

  assignResidents(executable, residents, raisedCeiling(target, residents, ceiling, arenaBottom));
  for (size_t index = 0; index < programs.size(); ++index) {
    moveClear(arenas[index], target);
    assignBuffers(programs[index], usages[index], arenas[index]);
  }
  return use;
}

} // namespace

MemoryUse allocateMemory(Executable &executable) {
  while (true) {
    MemoryUse use = assignAddresses(executable);
    if (!use.fits)
      return use;
    dropStaleTimetables(executable);
    if (!splitSelfClashes(executable))
      return use;
  }
}

MemoryUse allocate(Executable &executable) {
  MemoryUse use = allocateMemory(executable);
  if (use.fits)
    scheduleTransfers(executable);
  return use;
}

} // namespace tilec
