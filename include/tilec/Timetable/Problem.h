#ifndef TILEC_TIMETABLE_PROBLEM_H
#define TILEC_TIMETABLE_PROBLEM_H

#include "tilec/Target/Target.h"
#include "tilec/Target/Transfer.h"

/// Nothing queues in the exchange, so each transfer of a phase needs a *start*. For its length, a
/// transfer *holds*
///
///   - from its start, the sender's sending side (if paired, its partner's too) and every memory
///     element that it reads, and
///   - from its start plus the latency, each receiver's receiving side and every element that it
///     writes there.
///
/// A *timetable* is a start for each transfer such that nothing is held twice in one cycle, on any
/// iteration of the loops around the phase. Its *makespan* is the cycle at which the last hold
/// ends. The *load*, the largest total length on any one side, is a lower bound on that.
///
/// Solver.h finds a short timetable, and Checker.h, which shares no code with it, checks one.
/// docs/timetable.md has the method.
namespace tilec::timetable {

/// One phase, whose tiles, receiver sets and sizes are valid.
struct Problem {
  const Target &target;
  /// A group that still names its buffers is taken to share no element with any other.
  std::span<const TransferGroup> groups;
  /// The counts of the loops around the phase, outermost first.
  Shape counts = {};
};

/// The total length of the transfers on each of one tile's sides.
struct SideLoads {
  int64_t sending = 0, receiving = 0;

  int64_t larger() const { return std::max(sending, receiving); }
};

std::vector<SideLoads> loadsByTile(const Problem &problem);
int64_t loadOf(const Problem &problem);

/// Of the starts that the transfers have.
int64_t makespanOf(const Problem &problem);

} // namespace tilec::timetable

#endif // TILEC_TIMETABLE_PROBLEM_H
