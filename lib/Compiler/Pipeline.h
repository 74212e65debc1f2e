#ifndef TILEC_LIB_COMPILER_PIPELINE_H
#define TILEC_LIB_COMPILER_PIPELINE_H

// The one order of the passes, which `tilec` and `tile-opt` both run.

#include "mlir/Pass/Pass.h"
#include "tilec/Compiler/Compiler.h"
#include "tilec/Dialect/Exchange/IR/ExchangeOps.h"
#include "tilec/Schedule/Allocate.h"
#include "tilec/Schedule/Consolidate.h"

namespace tilec {

/// What the passes learn that is not in the IR.
struct Findings {
  /// The allocated programs, if the search for a plan has lowered them on its way.
  std::optional<exchange::Image> image;
  MemoryUse memory;
  ConsolidationSummary consolidation;
  std::string audit;
  PlanFile plan;
  std::optional<Mesh> mesh;
  /// What the planner expected of the first program, or 0.
  int64_t estimatedCycles = 0;
  /// For a plan too far from fitting to be worth lowering: what the planner says of its peak.
  std::optional<OperationInfo> crowdedOperation;
  std::vector<Buffer> crowd;
};

/// Whoever runs a pipeline and wants more of it than IR. Not fitting is then no failure of a pass.
struct Observer {
  Findings findings;
  bool wantsAudit = false;
  /// Runs the work of the stage of this name.
  std::function<void(const std::string &, llvm::function_ref<void()>)> stage =
      [](const std::string &, llvm::function_ref<void()> run) { run(); };
};

struct PipelineOptions {
  CompileOptions compile;
  /// Whether only the answer to "does it fit?" is wanted.
  bool isProbe = false;
  /// Null under `tile-opt`.
  Observer *observer = nullptr;
};

/// A few passes, which `--stats` times as one.
struct Stage {
  llvm::StringRef name;
  /// The level that it helps to reach.
  Level level;
  void (*addPasses)(mlir::OpPassManager &passes, const PipelineOptions &options);
};
llvm::ArrayRef<Stage> stages();

#define GEN_PASS_DECL
#include "tilec/Compiler/Passes.inc"

std::unique_ptr<mlir::Pass> createGraphToMid(GraphToMidOptions options, Observer *observer);
std::unique_ptr<mlir::Pass> createAllocateArenas(AllocateArenasOptions options, Observer *observer);

/// Runs passes, and throws again what one of them threw.
void runOrThrow(mlir::MLIRContext *context, llvm::function_ref<mlir::LogicalResult()> run);

/// The plan that `attach-plan` will read. `file` is for errors.
void setPlan(mlir::ModuleOp module, const PlanFile &plan, llvm::StringRef file);

} // namespace tilec

#endif // TILEC_LIB_COMPILER_PIPELINE_H
