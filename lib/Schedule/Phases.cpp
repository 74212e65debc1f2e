#include "Phases.h"

#include "Placement.h"

#include "tilec/Package/Cost.h"
#include "tilec/Package/Walk.h"
#include "tilec/Schedule/Timetables.h"
#include "tilec/Support/Parallel.h"
#include "tilec/Target/Timing.h"
#include "tilec/Timetable/Checker.h"

#include <atomic>

namespace tilec::schedule {
namespace {

/// Calls visit(phase, problem) in parallel for the phases that are `wanted`. The problem has a
/// linked copy of the phase.
void forEachPhase(Executable &executable, const std::function<bool(const ExchangeStep &)> &wanted,
                  const std::function<void(ExchangeStep &, const timetable::Problem &)> &visit) {
  for (Program &program : executable.programs) {
    Placement placement(executable, program);
    std::vector<Shape> counts = enclosingRepeats(program);
    parallelFor(std::ssize(program.steps), [&](int64_t index) {
      auto *phase = std::get_if<ExchangeStep>(&program.steps[index]);
      if (!phase || !wanted(*phase))
        return;
      ExchangeStep linked = *phase;
      link(linked, placement);
      visit(*phase, {executable.target, linked.groups, counts[index]});
    });
  }
}

bool lacksTimetable(const ExchangeStep &phase) { return !phase.hasTimetable(); }

void dropTimetable(ExchangeStep &phase) {
  for (TransferGroup &group : phase.groups)
    for (Transfer &transfer : group.transfers)
      transfer.start = -1;
}

/// A phase that waits for its links gains nothing from a shorter timetable.
int64_t goodEnough(int64_t linkCycles) {
  return std::max<int64_t>(linkCycles - timing::exchange(0), 0);
}

/// The first piece keeps the transfer's place, so that indices stay valid.
void split(TransferGroup &group, int32_t index, int32_t pieceBytes) {
  Transfer whole = group.transfers[index];
  group.transfers[index].bytes = pieceBytes;
  for (int32_t done = pieceBytes; done < whole.bytes; done += pieceBytes) {
    Transfer &piece = group.transfers.emplace_back(whole);
    piece.source += done;
    piece.destination += done;
    piece.bytes = std::min(pieceBytes, whole.bytes - done);
  }
}

} // namespace

void scheduleTransfers(Executable &executable, timetable::Solver &solver) {
  forEachPhase(executable, lacksTimetable, [&](ExchangeStep &phase, const auto &problem) {
    solver.solve(problem, goodEnough(linkCyclesOf(problem.target, phase))).assignTo(phase.groups);
  });
}

int64_t cyclesIfWellPlaced(const Target &target, const ExchangeStep &phase, const Shape &counts,
                           timetable::Solver &solver) {
  int64_t linkCycles = linkCyclesOf(target, phase);
  int64_t makespan = solver.solve({target, phase.groups, counts}, goodEnough(linkCycles)).makespan;
  return std::max(timing::exchange(makespan), linkCycles);
}

void dropTimetables(Program &program) {
  for (Step &step : program.steps)
    if (auto *phase = std::get_if<ExchangeStep>(&step))
      dropTimetable(*phase);
}

void dropStaleTimetables(Executable &executable) {
  forEachPhase(executable, &ExchangeStep::hasTimetable,
               [](ExchangeStep &phase, const auto &problem) {
                 try {
                   timetable::check(problem);
                 } catch (const Error &) {
                   dropTimetable(phase);
                 }
               });
}

bool splitSelfClashes(Executable &executable) {
  std::atomic<bool> any = false;
  forEachPhase(executable, lacksTimetable, [&](ExchangeStep &phase, const auto &problem) {
    for (auto [group, index, safeBytes] : timetable::findSelfClashes(problem))
      if (safeBytes > 0) {
        split(phase.groups[group], index, safeBytes);
        any = true;
      }
  });
  return any;
}

} // namespace tilec::schedule

void tilec::scheduleTransfers(Executable &executable) {
  timetable::Solver solver;
  schedule::scheduleTransfers(executable, solver);
}
