#include "Importer.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tilec/Support/Numbers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tilec::importing {

Values Importer::importForall(scf::ForallOp op) {
  Shape first = sizesOf(op.getMixedLowerBound()), steps = sizesOf(op.getMixedStep()), counts;
  for (auto [low, high, step] : llvm::zip(first, sizesOf(op.getMixedUpperBound()), steps)) {
    if (step < 1)
      fail("its step is {}", step);
    counts.push_back(ceilDiv(std::max<int64_t>(0, high - low), step));
  }
  Values shared = (*this)[op.getOutputs()];
  Shape strides = rowMajorStrides(counts);
  for (int64_t point = 0; point < product(counts); ++point) {
    Values arguments;
    for (auto [low, step, count, stride] : llvm::zip(first, steps, counts, strides))
      arguments.push_back(
          builder.splat({ScalarType::I64, {}}, low + point / stride % count * step));
    llvm::append_range(arguments, shared);
    importBlock(*op.getBody(), arguments);
    for (auto insertion : op.getTerminator().getBody()->getOps<tensor::ParallelInsertSliceOp>())
      values[insertion.getDest()] = importTensorOp(*this, insertion)[0];
    shared = (*this)[op.getRegionOutArgs()];
  }
  return shared;
}

Values Importer::importControl(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op)) {
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(op, call.getCalleeAttr());
    if (!callee || !callee.getBody().hasOneBlock())
      fail("the function '{}' has no body, or has branches", call.getCallee().str());
    return importBlock(callee.front(), (*this)[call.getOperands()]);
  }
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return importFor(loop);
  if (auto loops = dyn_cast<scf::ForallOp>(op))
    return importForall(loops);
  if (auto scope = dyn_cast<scf::ExecuteRegionOp>(op)) {
    if (!scope.getRegion().hasOneBlock())
      fail("it has branches");
    return importBlock(scope.getRegion().front(), {});
  }
  if (auto choice = dyn_cast<scf::IndexSwitchOp>(op)) {
    size_t taken =
        llvm::find(choice.getCases(), sizeOf(choice.getArg())) - choice.getCases().begin();
    return importBlock(
        taken < choice.getNumCases() ? choice.getCaseBlock(taken) : choice.getDefaultBlock(), {});
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    for (Values carried = (*this)[loop.getInits()];;
         carried = importBlock(*loop.getAfterBody(), carried)) {
      carried = importBlock(*loop.getBeforeBody(), carried);
      carried.erase(carried.begin());
      if (!sizeOf(loop.getConditionOp().getCondition()))
        return carried;
    }
  }

  return importIf(cast<scf::IfOp>(op));
}

Values Importer::importIf(scf::IfOp branch) {
  Value condition = (*this)[branch.getCondition()];
  auto importSide = [&](bool isThen) {
    Block *side = isThen ? branch.thenBlock() : branch.elseBlock();
    return side ? importBlock(*side, {}) : Values();
  };
  if (std::optional<Shape> known = integersOf(condition))
    return importSide(known->front());
  llvm::SetVector<Operation *> written = globalsAccessedBy(branch, /*onlyWritten=*/true);
  if (branch.getNumResults() == 0 && written.empty())
    return {};

  // The machine cannot branch, so both sides are computed. Either may be the one that is not meant,
  // so neither says which inputs are valid.
  llvm::SaveAndRestore ranges(inputs);
  auto outcomeOf = [&](bool isThen) {
    llvm::SaveAndRestore before(state);
    Values outcome = importSide(isThen);
    for (Operation *global : written)
      outcome.push_back(state[global]);
    return outcome;
  };
  Values results = outcomeOf(true), others = outcomeOf(false);
  for (auto [result, other] : llvm::zip(results, others)) {
    if (typeOf(result) != typeOf(other))
      fail("the shape of its result depends on data");
    Expression e(shapeOf(result));
    result = e.materialize(builder, e.select(e.leaf(builder.broadcast(condition, e.shape)),
                                             e.leaf(result), e.leaf(other)));
  }
  for (Operation *global : llvm::reverse(written))
    state[global] = results.pop_back_val();
  return results;
}

} // namespace tilec::importing
