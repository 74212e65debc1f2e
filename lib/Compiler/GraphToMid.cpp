// The pass around the search for a plan that fits.

#include "ModulePass.h"
#include "Strategies.h"

using namespace mlir;

namespace tilec {

#define GEN_PASS_DEF_GRAPHTOMID
#include "tilec/Compiler/Passes.inc"

namespace {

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
                      auto detach = [](Operation *op) { op->remove(); };
                      std::unique_ptr<Operation, decltype(detach)> visitor(candidate);
                      runOrThrow(&getContext(), [&] { return runPipeline(passes, candidate); });
                    }};
    auto [given, file] = planOf(module);
    Attempt best = planToFit(lowerer, module, given);
    if (!observer && !best.findings.memory.fits)
      emitWarning(module.getLoc()) << "no plan fits: the fullest tile is "
                                   << best.findings.memory.shortfall << " bytes short";
    if (!best.mid && !observer)
      best.mid = Fitter(lowerer, module, {{.parts = targetOf(module).chips}}).buildAnyway();
    if (best.mid) {
      module.getBodyRegion().takeBody(best.mid->getBodyRegion());
      module->setAttrs((*best.mid)->getAttrs());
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
