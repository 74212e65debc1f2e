#ifndef TILEC_SCHEDULE_CONSOLIDATE_H
#define TILEC_SCHEDULE_CONSOLIDATE_H

#include "tilec/Schedule/Allocate.h"

/// Copy-boundary consolidation, on programs that are not yet linked. docs/consolidation.md has the
/// method.
namespace tilec {

/// Counts are of stored calls and phases, not of iterations.
struct ConsolidationSummary {
  int64_t phasesBefore = 0, phasesAfter = 0;
  /// Calls that moved over a phase, and local copies, transposes and fills that were dropped.
  int64_t hoistedCalls = 0, sunkCalls = 0, droppedCalls = 0;
  /// Transfer groups that moved over a compute step, into an earlier phase.
  int64_t hoistedGroups = 0;
  /// Modelled cycles, once allocated. Only `consolidateAndAllocate` sets them.
  int64_t cyclesBefore = 0, cyclesAfter = 0;
};

/// Merges phases and compute steps, and drops needless copies and fills, wherever that looks
/// cheaper before addresses are known. No result changes by a bit. Buffers keep their indices, and
/// timetables are dropped.
ConsolidationSummary consolidate(Program &program, const Target &target);

/// One JSON line for each copy boundary of the program as it stands.
std::string audit(const Program &program);

/// Consolidates, allocates and timetables, keeping only changes after which the executable still
/// fits and no program is dearer. One that does not fit to begin with is only allocated. `summary`,
/// if given, describes the first program.
MemoryUse consolidateAndAllocate(Executable &executable, ConsolidationSummary *summary = nullptr);

} // namespace tilec

#endif // TILEC_SCHEDULE_CONSOLIDATE_H
