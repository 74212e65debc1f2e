#ifndef TILEC_ALLOCATOR_SOLVER_H
#define TILEC_ALLOCATOR_SOLVER_H

#include "tilec/Allocator/Problem.h"

#include <optional>

namespace tilec::allocator {

/// The search counts its work instead of reading a clock, so results are reproducible. This much
/// takes a fraction of a second.
constexpr int64_t defaultWork = 100'000'000;

/// The greedy pass and, if that does not fit, the search. Returns the best solution found, whether
/// or not it fits. Wishes may spread the buffers over the whole arena.
Solution allocate(const Problem &problem, int64_t work = defaultWork);

/// Places one buffer at a time, and gives up wishes at the steps where memory runs short.
Solution allocateGreedily(const Problem &problem);

/// Backtracks until it has a solution that fits, has tried all, or has spent `work`. It ignores
/// wishes. docs/allocator.md gives the two cases in which it misses a solution whatever the work.
std::optional<Solution> search(const Problem &problem, int64_t work = defaultWork);

} // namespace tilec::allocator

#endif // TILEC_ALLOCATOR_SOLVER_H
