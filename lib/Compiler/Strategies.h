#ifndef TILEC_LIB_COMPILER_STRATEGIES_H
#define TILEC_LIB_COMPILER_STRATEGIES_H

#include "Fitter.h"

namespace tilec {

/// The quickest plan that fits, under any strategy that `given` allows, or else the nearest miss.
/// docs/strategies.md gives the order in which they are tried.
Attempt planToFit(const Lowerer &lowerer, mlir::ModuleOp graph, const PlanFile &given);

} // namespace tilec

#endif // TILEC_LIB_COMPILER_STRATEGIES_H
