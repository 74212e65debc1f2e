#ifndef TILEC_LIB_SCHEDULE_REWRITES_H
#define TILEC_LIB_SCHEDULE_REWRITES_H

#include "tilec/Schedule/Consolidate.h"
#include "tilec/Timetable/Solver.h"

/// The rewrites that consolidation is made of. None changes a result.
namespace tilec::schedule {

/// Removes calls without tiles, groups without transfers and steps without either, and joins
/// compute steps that follow one another.
void tidySteps(Program &program);

/// Lets the readers of a buffer that is a plain copy of another read that other, and drops the
/// copies. Returns how many.
int64_t forwardCopies(Program &program);

/// Drops each local copy from the tiles on which nothing reads what it wrote. Returns how many
/// calls are gone altogether.
int64_t dropDeadCopies(Program &program, const Target &target);

struct MergeLimits {
  /// No merge may make more transient bytes live than this.
  int64_t liveBytes = 0;
  /// Whether transfers may pass only local copies, or any call that they do not depend on.
  bool copiesOnly = false;
};

/// For a tidy program. Adds what it moved to the summary.
void mergePhases(Program &program, const Target &target, const MergeLimits &limits,
                 timetable::Solver &solver, ConsolidationSummary &summary);

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_REWRITES_H
