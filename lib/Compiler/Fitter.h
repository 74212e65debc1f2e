#ifndef TILEC_LIB_COMPILER_FITTER_H
#define TILEC_LIB_COMPILER_FITTER_H

#include "Pipeline.h"
#include "tilec/Conversion/GraphToMid.h"
#include "tilec/Planner/Planner.h"

#include <deque>

namespace tilec {

/// What is decided before the operations are laid out.
struct Strategy {
  Mesh mesh;
  Economy economy = {};
  /// Whether the host sends some of the weights on each run.
  bool streams = false;

  bool operator==(const Strategy &) const = default;
};

/// One plan, and how it fared.
struct Attempt {
  mlir::OwningOpRef<mlir::ModuleOp> mid;
  Findings findings;
  /// Of all programs, on the whole machine, if it fits.
  int64_t cycles = 0;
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
  /// Throws if the model cannot be divided as the strategy asks.
  Fitter(const Lowerer &lowerer, mlir::ModuleOp original, const Strategy &strategy);

  bool needsStreaming() const { return planner->needsStreaming(); }
  double leastCycles() const { return planner->leastCycles() / double(strategy.mesh.stages); }
  bool isHopeless() const { return planner->isHopeless(); }
  /// Equal for two strategies that have left the same graph.
  llvm::hash_code fingerprint() const;

  /// What the planner expects of the first program, before anything is lowered.
  struct Forecast {
    double cycles = 0;
    /// Of a tile.
    int64_t bytes = 0, residentBytes = 0;
    bool mayFit = false;
    /// Whether more room for values would make it quicker.
    bool isCramped = false;
    /// Whether its calls fill most of region 0, and whether they would overflow it even if small
    /// ops shared out the tiles.
    bool hasMuchCode = false, hasTooMuchCode = false;
    planner::Policy policy;
  };
  Forecast forecast();

  /// With `lastResort`, even a plan that is sure to overflow is lowered, so that it can be
  /// explained.
  Attempt run(std::optional<planner::Policy> saved, bool lastResort);
  /// The mid level of the first plan, whether or not it fits.
  mlir::OwningOpRef<mlir::ModuleOp> buildAnyway() {
    return buildPrograms(planner->fit(strategy.streams)).mid;
  }

private:
  struct Programs {
    mlir::OwningOpRef<mlir::ModuleOp> mid;
    /// By estimate, of those after the first.
    int64_t laterTableBytes = 0;
  };

  void divideModel();
  PlanFile planFileOf(const planner::Plan &plan) const;
  int64_t cyclesOf(Executable &executable) const;
  planner::Plan withRunnersUp(planner::Plan pinned) const;
  Programs buildPrograms(const planner::Plan &plan);
  Attempt lower(const planner::Plan &plan, bool lastResort);
  Attempt unlowered(const planner::Plan &plan);

  const Lowerer &lowerer;
  Observer &observer;
  const Strategy strategy;
  const Target machine;
  mlir::OwningOpRef<mlir::ModuleOp> divided;
  mlir::ModuleOp module;
  std::deque<GraphProblem> graphs;
  std::optional<planner::Planner> planner;
  std::optional<planner::Plan> firstPlan;
};

} // namespace tilec

#endif // TILEC_LIB_COMPILER_FITTER_H
