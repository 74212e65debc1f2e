#ifndef TILEC_LIB_COMPILER_FITTER_H
#define TILEC_LIB_COMPILER_FITTER_H

#include "Pipeline.h"
#include "tilec/Conversion/GraphToMid.h"
#include "tilec/Planner/Planner.h"

#include <deque>

namespace tilec {

enum class Strategy : uint8_t {
  /// Each operation may use every chip, and all weights are resident.
  Resident,
  /// The same, but the host sends some of the weights on each run.
  Streamed,
  /// Each operation has one chip, which holds its weights.
  InTurns,
};

/// One plan, and how it fared.
struct Attempt {
  mlir::OwningOpRef<mlir::ModuleOp> mid;
  Findings findings;
};

/// What a fitter needs of the pass around it.
struct Lowerer {
  PipelineOptions options;
  /// Runs passes on a module that is no part of any other.
  std::function<void(mlir::OpPassManager &, mlir::ModuleOp)> run;
};

/// The attempts at one module, under one strategy.
class Fitter {
public:
  Fitter(const Lowerer &lowerer, mlir::ModuleOp module, Strategy strategy);

  bool needsStreaming() const { return planner->needsStreaming(); }
  /// With `lastResort`, even a plan that is sure to overflow is lowered, so that it can be
  /// explained.
  Attempt run(std::optional<planner::Policy> saved, bool lastResort);
  /// The mid level of the first plan, whether or not it fits.
  mlir::OwningOpRef<mlir::ModuleOp> buildAnyway() { return buildPrograms(planner->fit(streams)); }

private:
  planner::Plan withRunnersUp(planner::Plan pinned) const;
  mlir::OwningOpRef<mlir::ModuleOp> buildPrograms(const planner::Plan &plan);
  Attempt lower(const planner::Plan &plan);
  Attempt unlowered(const planner::Plan &plan);

  const Lowerer &lowerer;
  Observer &observer;
  mlir::ModuleOp module;
  bool streams;
  std::deque<GraphProblem> graphs;
  std::optional<planner::Planner> planner;
};

} // namespace tilec

#endif // TILEC_LIB_COMPILER_FITTER_H
