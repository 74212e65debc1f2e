#include "tilec/Schedule/Consolidate.h"

#include "Phases.h"
#include "Rewrites.h"
#include "Usage.h"

#include "tilec/Package/Cost.h"
#include "tilec/Schedule/Link.h"

#include <algorithm>

using namespace tilec::schedule;

namespace tilec {
namespace {

/// How much is changed. Each is tried when the one before it turns out too large or dearer.
enum class Effort : uint8_t {
  /// Every rewrite, and merges may use spare memory.
  Full,
  /// Dead copies, and moves over copy boundaries that do not raise the peak of live bytes.
  Frugal,
  /// Dead copies only.
  Tidy,
  None,
};

int64_t phaseCount(const Program &program) {
  return std::ranges::count_if(
      program.steps, [](const Step &step) { return std::holds_alternative<ExchangeStep>(step); });
}

int64_t peakLiveBytes(const Program &program) {
  Shape live = liveBytesByMoment(program, Usage(program));
  return live.empty() ? 0 : std::ranges::max(live);
}

/// `room` is the memory that the arena may take.
ConsolidationSummary consolidate(Program &program, const Target &target, Effort effort,
                                 int64_t room, timetable::Solver &solver) {
  dropTimetables(program);
  ConsolidationSummary summary;
  summary.phasesBefore = phaseCount(program);
  int64_t peak = peakLiveBytes(program);
  if (effort <= Effort::Tidy) {
    tidySteps(program);
    summary.droppedCalls = dropDeadCopies(program, target);
  }
  if (effort == Effort::Full) {
    summary.droppedCalls += forwardCopies(program);
    // The last quarter is for the gaps that keep buffers in different elements.
    mergePhases(program, target, {.liveBytes = std::max(peak, room - room / 4)}, solver, summary);
  } else if (effort == Effort::Frugal) {
    mergePhases(program, target, {.liveBytes = peak, .copiesOnly = true}, solver, summary);
  }
  summary.phasesAfter = phaseCount(program);
  return summary;
}

/// One program, while its consolidation is on trial.
struct Trial {
  std::vector<Step> original;
  int64_t originalCycles = 0;
  Effort effort = Effort::None;
  ConsolidationSummary summary;

  void attempt(Program &program, const Target &target, Effort next, int64_t room,
               timetable::Solver &solver) {
    effort = next;
    program.steps = original;
    summary = consolidate(program, target, effort, room, solver);
    summary.cyclesBefore = summary.cyclesAfter = originalCycles;
  }
};

/// The programs that must try with less effort: the dearer ones, or all, if none of those can.
std::vector<size_t> programsToRetry(const Executable &executable, std::span<Trial> trials,
                                    bool fits) {
  std::vector<size_t> changed, dearer;
  bool accepted = fits;
  for (size_t index = 0; index < trials.size(); ++index) {
    Trial &trial = trials[index];
    if (trial.effort != Effort::None)
      changed.push_back(index);
    if (!fits)
      continue;
    trial.summary.cyclesAfter = cyclesOnceLinked(executable, executable.programs[index]);
    if (trial.summary.cyclesAfter <= trial.originalCycles)
      continue;
    accepted = false;
    if (trial.effort != Effort::None)
      dearer.push_back(index);
  }
  if (accepted)
    return {};
  return dearer.empty() ? changed : dearer;
}

MemoryUse allocate(Executable &executable, timetable::Solver &solver) {
  MemoryUse use = allocateMemory(executable);
  if (use.fits)
    scheduleTransfers(executable, solver);
  return use;
}

/// Lowers the efforts until the result is accepted. At worst all programs are as they came.
MemoryUse settle(Executable &executable, std::span<Trial> trials, int64_t room,
                 timetable::Solver &solver) {
  while (true) {
    MemoryUse use = allocate(executable, solver);
    std::vector<size_t> retries = programsToRetry(executable, trials, use.fits);
    if (retries.empty())
      return use;
    for (size_t index : retries) {
      auto less = static_cast<Effort>(static_cast<uint8_t>(trials[index].effort) + 1);
      trials[index].attempt(executable.programs[index], executable.target, less, room, solver);
    }
  }
}

} // namespace

ConsolidationSummary consolidate(Program &program, const Target &target) {
  int64_t room = target.memoryLimit - reservedBytes(target, program).floor;
  timetable::Solver solver;
  return consolidate(program, target, Effort::Full, room, solver);
}

MemoryUse consolidateAndAllocate(Executable &executable, ConsolidationSummary *summary) {
  timetable::Solver solver;
  MemoryUse use = allocate(executable, solver);
  std::vector<Program> &programs = executable.programs;
  if (!use.fits) {
    if (summary)
      *summary = {.phasesBefore = phaseCount(programs[0]), .phasesAfter = phaseCount(programs[0])};
    return use;
  }

  int64_t room = use.capacity - (use.peakTileBytes - use.arenaBytes);
  std::vector<Trial> trials(programs.size());
  for (size_t index = 0; index < programs.size(); ++index) {
    trials[index].originalCycles = cyclesOnceLinked(executable, programs[index]);
    trials[index].original = std::move(programs[index].steps);
    trials[index].attempt(programs[index], executable.target, Effort::Full, room, solver);
  }
  use = settle(executable, trials, room, solver);
  if (summary)
    *summary = trials.front().summary;
  return use;
}

} // namespace tilec
