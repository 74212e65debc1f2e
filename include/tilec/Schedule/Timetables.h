#ifndef TILEC_SCHEDULE_TIMETABLES_H
#define TILEC_SCHEDULE_TIMETABLES_H

#include "tilec/Package/Program.h"

namespace tilec {

/// Gives a timetable to each phase that has none. The executable is not yet linked, and
/// `allocateMemory` has found that it fits.
void scheduleTransfers(Executable &executable);

} // namespace tilec

#endif // TILEC_SCHEDULE_TIMETABLES_H
