#ifndef TILEC_SUPPORT_PARALLEL_H
#define TILEC_SUPPORT_PARALLEL_H

#include <cstdint>
#include <functional>

namespace tilec {

/// Calls `body` for each of 0 … count - 1, in any order. Calls may nest. If some throw, the caller
/// gets the exception of the lowest index, so that errors do not depend on the thread count.
void parallelFor(int64_t count, const std::function<void(int64_t)> &body);

/// 0 restores the default, one thread a core.
void setThreads(int count);
int threadCount();

} // namespace tilec

#endif // TILEC_SUPPORT_PARALLEL_H
