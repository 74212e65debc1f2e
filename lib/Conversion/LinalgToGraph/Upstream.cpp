#include "Importer.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace tilec::importing {

namespace {

void lowerTosa(ModuleOp module) {
  std::vector<std::string> errors;
  ScopedDiagnosticHandler handler(module.getContext(), [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      errors.insert(errors.end(),
                    {placeOf(diagnostic.getLocation()), diagnostic.str().substr(0, 200)});
    return success();
  });
  PassManager passes(module.getContext());
  passes.addNestedPass<func::FuncOp>(createTosaToSCFPass());
  tosa::addTosaToLinalgPasses(passes, {}, {}, /*validationOptions=*/std::nullopt);
  passes.addPass(createTosaToArithPass({.includeApplyRescale = true}));
  passes.addPass(createTosaToTensorPass());
  if (failed(passes.run(module)) && !errors.empty())
    throw Error("MLIR cannot convert this TOSA to linalg: " + errors[1], ExitCode::BadInput,
                errors[0]);
}

/// An op that fails to decompose stays, and the importer refuses it.
void decompose(Operation *op) {
  IRRewriter rewriter(op);
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op)) {
    if (FailureOr<SmallVector<Value>> parts = softmax.decomposeOperation(rewriter);
        succeeded(parts))
      rewriter.replaceOp(op, *parts);
  } else if (auto pack = dyn_cast<linalg::PackOp>(op)) {
    (void)linalg::lowerPack(rewriter, pack);
  } else {
    (void)linalg::lowerUnPack(rewriter, cast<linalg::UnPackOp>(op));
  }
}

} // namespace

void lowerWithUpstream(ModuleOp module) {
  bool hasTosa = false;
  SmallVector<Operation *> aggregates;
  module.walk([&](Operation *op) { hasTosa |= op->getName().getDialectNamespace() == "tosa"; });
  if (hasTosa)
    lowerTosa(module);
  module.walk([&](Operation *op) {
    if (isa<linalg::SoftmaxOp, linalg::PackOp, linalg::UnPackOp>(op) && op->getNumResults())
      aggregates.push_back(op);
  });
  llvm::for_each(aggregates, decompose);
}

} // namespace tilec::importing
