#ifndef TILEC_LIB_OPS_COMMON_SERIAL_H
#define TILEC_LIB_OPS_COMMON_SERIAL_H

#include "Parts.h"
#include "tilec/Evaluator/HostLoop.h"

/// What a fold and a scan share: running values that take in one step after another.
namespace tilec::ops {

/// The results have the shape of the steps if `keepsSteps`, and else that of one step.
void verifySerial(const Task &task, bool keepsSteps);
/// The first operand gives the number of steps, so its first axis is stored even if it is idle.
inline std::optional<size_t> broadcastsInSteps(const Task &, size_t operand) {
  return operand == 0 ? 1 : 0;
}

/// A nest with the first axis of the task's elements as its serial loop, which reads them.
HostLoop loopOverSteps(const Task &task, Operands elements);

std::vector<Slot> initialValues(const Site &site);
/// Steps [first, first + count). `from` and `to` hold the running values, which with `advance` move
/// on by one step of the results each time.
Call serialCall(const Site &site, const ScalarProgram &program, int64_t first, int64_t count,
                const std::vector<Slot> &from, const std::vector<Slot> &to, bool advance);

} // namespace tilec::ops

#endif // TILEC_LIB_OPS_COMMON_SERIAL_H
