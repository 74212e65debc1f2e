#ifndef TILEC_PACKAGE_VERIFY_H
#define TILEC_PACKAGE_VERIFY_H

#include "tilec/Package/Program.h"

namespace tilec {

/// Throws, naming the step and the rule, unless the linked executable is safe to run: each index,
/// size, address and alignment is valid on every iteration, and no rule of the machine is broken.
/// Rules that relate two moving ranges (hazards, a timetable's elements, a gemm's) are checked on
/// the first iteration. The time is about linear in the executable's size.
void verify(const Executable &executable);

/// For a program of a verified executable: checks those relations on every iteration, and that each
/// value of an input or of state is on one tile only.
void verifyIterations(const Executable &executable, const Program &program);

} // namespace tilec

#endif // TILEC_PACKAGE_VERIFY_H
