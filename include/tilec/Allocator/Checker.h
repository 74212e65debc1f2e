#ifndef TILEC_ALLOCATOR_CHECKER_H
#define TILEC_ALLOCATOR_CHECKER_H

#include "tilec/Allocator/Problem.h"

namespace tilec::allocator {

/// Throws at the first rule that the solution breaks, or if it misstates its extent, shortfall or
/// penalty. A solution that admits to a shortfall passes if nothing else is wrong.
void check(const Problem &problem, const Solution &solution);

} // namespace tilec::allocator

#endif // TILEC_ALLOCATOR_CHECKER_H
