#ifndef TILEC_PLANNER_WEIGHTS_H
#define TILEC_PLANNER_WEIGHTS_H

#include "tilec/Planner/Problem.h"

namespace tilec::planner {

/// Whether a weight in this layout is too large to store twice without a thought.
bool isLarge(const Layout &layout);

/// Whether a weight in this layout is kept on every chip that uses it. A small one always is.
bool isCopiedPerChip(const Layout &layout, bool weightsPerChip);

/// Pins the nodes of `problem` so that they read their large weights as those of `planned` do.
void shareWeights(const Problem &planned, const Plan &plan, Problem &problem);

} // namespace tilec::planner

#endif // TILEC_PLANNER_WEIGHTS_H
