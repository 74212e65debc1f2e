#ifndef TILEC_LIB_SCHEDULE_PHASES_H
#define TILEC_LIB_SCHEDULE_PHASES_H

#include "tilec/Package/Program.h"
#include "tilec/Timetable/Solver.h"

/// Between a program on buffers, and the timetable's solver. One solver serves a whole compilation,
/// so that a phase is solved once however often it is priced.
namespace tilec::schedule {

void scheduleTransfers(Executable &executable, timetable::Solver &solver);

/// What a phase in loops of these counts will cost, if its sources and destinations are placed in
/// different elements.
int64_t cyclesIfWellPlaced(const Target &target, const ExchangeStep &phase, const Shape &counts,
                           timetable::Solver &solver);

void dropTimetables(Program &program);

/// Of an allocated executable: drops each timetable that is not valid at the present addresses.
void dropStaleTimetables(Executable &executable);

/// Of an allocated executable: cuts each transfer that clashes with itself into pieces that do not.
/// Returns whether there was any, in which case the exchange tables have grown.
bool splitSelfClashes(Executable &executable);

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_PHASES_H
