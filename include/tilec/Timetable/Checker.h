#ifndef TILEC_TIMETABLE_CHECKER_H
#define TILEC_TIMETABLE_CHECKER_H

#include "tilec/Timetable/Problem.h"

namespace tilec::timetable {

enum class Iterations : uint8_t { First, All };

/// Throws unless the transfers' starts are a timetable. The error names the tile, what is held
/// twice, the cycle and both transfers.
///
/// The time is about linear in the sends and receives. Iterations are tried one by one only for a
/// send and a receive that overlap in time, and whose paths through memory cross.
void check(const Problem &problem, Iterations iterations = Iterations::All);

} // namespace tilec::timetable

#endif // TILEC_TIMETABLE_CHECKER_H
