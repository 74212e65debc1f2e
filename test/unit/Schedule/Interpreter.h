#ifndef TILEC_TEST_SCHEDULE_INTERPRETER_H
#define TILEC_TEST_SCHEDULE_INTERPRETER_H

#include "tilec/Package/Program.h"

namespace tilec::test {

/// A byte that was never written, or was computed from one.
constexpr int garbage = -1;

/// Runs each program, linked or not, on fixed inputs and weights, and returns the bytes of all
/// outputs. If there is state, it goes round them twice. It knows local copies and `test::add`, and
/// throws at a hazard within a phase.
std::vector<int> interpret(const Executable &executable);

} // namespace tilec::test

#endif // TILEC_TEST_SCHEDULE_INTERPRETER_H
