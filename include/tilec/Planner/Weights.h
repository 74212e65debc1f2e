#ifndef TILEC_PLANNER_WEIGHTS_H
#define TILEC_PLANNER_WEIGHTS_H

#include "tilec/Planner/Problem.h"

namespace tilec::planner {

/// Whether a weight in this layout is too large to store twice without a thought.
bool isLarge(const Layout &layout);

/// Whether a weight in this layout is kept on every chip that uses it. A small one always is.
bool isCopiedPerChip(const Layout &layout, bool weightsPerChip);

/// A problem that has its plan.
struct Planned {
  const Problem &problem;
  Plan plan;
};

/// Makes the nodes of `problem` read their large weights where the first node of the same name in
/// `earlier` keeps them. A pin that such a node had is dropped: it was meant for the first.
void shareWeights(std::span<const Planned> earlier, Problem &problem);

} // namespace tilec::planner

#endif // TILEC_PLANNER_WEIGHTS_H
