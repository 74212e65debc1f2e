#ifndef TILEC_PACKAGE_SCHEDULE_H
#define TILEC_PACKAGE_SCHEDULE_H

#include "tilec/Package/Program.h"
#include "tilec/Support/Files.h"

namespace tilec {

/// Writes one program of a linked executable as JSON Lines, a step a line (docs/machine.md).
void printSchedule(const Executable &executable, const Program &program, OutputFile &out);

} // namespace tilec

#endif // TILEC_PACKAGE_SCHEDULE_H
