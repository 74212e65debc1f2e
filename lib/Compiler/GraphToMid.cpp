// The search for a plan that fits: which strategies are tried, and which wins.

#include "Fitter.h"
#include "ModulePass.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Schedule/Link.h"
#include "tilec/Support/Log.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;

namespace tilec {

#define GEN_PASS_DEF_GRAPHTOMID
#include "tilec/Compiler/Passes.inc"

namespace {

/// A longer repeat runs over steps, all of which need the same weights.
constexpr int64_t mostTurns = 1024;

/// Whether `deal-layers` could cut the programs.
bool canTakeTurns(ModuleOp module) {
  auto isObstacle = [](Operation *op) {
    auto expression = dyn_cast<graph::ExpressionOp>(op);
    bool isPlain =
        op->getNumResults() == op->getNumOperands() && !isa<graph::RepeatOp>(op->getParentOp());
    return isa<graph::SliceOp>(op) || (expression && expression.getState()) ||
           (isa<graph::RepeatOp>(op) &&
            (!isPlain || int64_t(cast<graph::RepeatOp>(op).getCount()) > mostTurns));
  };
  return !module.getBody()
              ->walk([&](Operation *op) {
                return isObstacle(op) ? WalkResult::interrupt() : WalkResult::advance();
              })
              .wasInterrupted();
}

bool hasPins(ModuleOp module) {
  bool found = false;
  module.walk([&](Operation *op) { found |= graph::planEntryOf(op).pin != Pin{}; });
  return found;
}

int64_t cyclesOf(const Attempt &attempt) {
  const Executable &executable = attempt.findings.image->executable;
  int64_t cycles = 0;
  for (const Program &program : executable.programs)
    cycles += cyclesOnceLinked(executable, program);
  return cycles;
}

/// Nothing, if that does not fit.
std::optional<Attempt> planInTurns(const Lowerer &lowerer, ModuleOp graph, const PlanFile &given) {
  if (!canTakeTurns(graph))
    return std::nullopt;
  Fitter fitter(lowerer, graph, Strategy::InTurns);
  if (fitter.needsStreaming())
    return std::nullopt;
  try {
    Attempt attempt = fitter.run(given.policy, /*lastResort=*/false);
    return attempt.findings.memory.fits ? std::optional(std::move(attempt)) : std::nullopt;
  } catch (const Error &) {
    // A plan entry may ask for more than one chip's tiles.
    if (!hasPins(graph) || given.chipsTakeTurns == true)
      throw;
    return std::nullopt;
  }
}

Attempt planToFit(const Lowerer &lowerer, ModuleOp graph, const PlanFile &given) {
  bool isProbe = lowerer.options.isProbe;
  bool hasWeights = llvm::any_of(graph.getOps<graph::ExpressionOp>(),
                                 [](graph::ExpressionOp op) { return !op.getState(); });
  // A saved plan that does not mention turns was found without them.
  std::optional<planner::Policy> saved = given.policy;
  std::optional<Attempt> best;
  if (targetOf(graph).chips > 1 && hasWeights && given.chipsTakeTurns.value_or(!saved)) {
    best = planInTurns(lowerer, graph, given);
    if (best && (given.chipsTakeTurns == true || isProbe))
      return std::move(*best);
    if (given.chipsTakeTurns == true)
      logWarning("the model does not fit with the chips taking turns, so operations may span them");
    saved.reset();
  }

  bool mayStream = lowerer.options.compile.mayStream && hasWeights;
  bool savedStreams = saved && saved->residentBytes >= 0;
  if (Fitter fitter(lowerer, graph, Strategy::Resident);
      !mayStream || (!savedStreams && !fitter.needsStreaming())) {
    bool isLastHope = !best && !mayStream;
    Attempt resident = fitter.run(savedStreams ? std::nullopt : saved, isLastHope && !isProbe);
    if (isLastHope ||
        (resident.findings.memory.fits && (!best || cyclesOf(resident) <= cyclesOf(*best))))
      return resident;
  }
  if (best)
    return std::move(*best);
  return Fitter(lowerer, graph, Strategy::Streamed)
      .run(savedStreams ? saved : std::nullopt, /*lastResort=*/!isProbe);
}

struct GraphToMid : WithDialects<impl::GraphToMidBase<GraphToMid>> {
  using WithDialects::WithDialects;

  void transform(ModuleOp module) override {
    Observer own;
    Lowerer lowerer{{{.mayStream = mayStream, .consolidates = consolidates},
                     onlyAsksIfItFits,
                     observer ? observer : &own},
                    [&](OpPassManager &passes, ModuleOp candidate) {
                      // MLIR nests a pipeline only on an op inside the one at hand.
                      module.push_back(candidate);
                      llvm::scope_exit detach([&] { candidate->remove(); });
                      runOrThrow(&getContext(), [&] { return runPipeline(passes, candidate); });
                    }};
    auto [given, file] = planOf(module);
    Attempt best = planToFit(lowerer, module, given);
    if (!observer && !best.findings.memory.fits)
      emitWarning(module.getLoc()) << "no plan fits: the fullest tile is "
                                   << best.findings.memory.shortfall << " bytes short";
    if (!best.mid && !observer)
      best.mid = Fitter(lowerer, module, Strategy::Resident).buildAnyway();
    if (best.mid) {
      module.getBodyRegion().takeBody(best.mid->getBodyRegion());
      setPlan(module, {}, "");
    }
    if (observer)
      observer->findings = std::move(best.findings);
  }

  Observer *observer = nullptr;
};

} // namespace

std::unique_ptr<Pass> createGraphToMid(GraphToMidOptions options, Observer *observer) {
  auto pass = std::make_unique<GraphToMid>(options);
  pass->observer = observer;
  return pass;
}

} // namespace tilec
