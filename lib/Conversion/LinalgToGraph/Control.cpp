#include "Importer.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tilec/Support/Numbers.h"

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
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    Values carried = (*this)[loop.getInitArgs()];
    int64_t end = sizeOf(loop.getUpperBound()), step = sizeOf(loop.getStep());
    if (step < 1)
      fail("its step is {}", step);
    TensorType counter{machineTypeOf(loop.getInductionVar().getType()), {}};
    for (int64_t i = sizeOf(loop.getLowerBound()); i < end; i = checkedAdd(i, step)) {
      carried.insert(carried.begin(), builder.splat(counter, encodeInteger(counter.element, i)));
      carried = importBlock(*loop.getBody(), carried);
    }
    return carried;
  }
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

  auto branch = cast<scf::IfOp>(op);
  Value condition = (*this)[branch.getCondition()];
  if (std::optional<Shape> known = integersOf(condition); known || branch.getNumResults() == 0) {
    Block *taken = !known ? nullptr : known->front() ? branch.thenBlock() : branch.elseBlock();
    return taken ? importBlock(*taken, {}) : Values();
  }
  Values results = importBlock(*branch.thenBlock(), {}),
         others = importBlock(*branch.elseBlock(), {});
  for (auto [result, other] : llvm::zip(results, others)) {
    if (typeOf(result) != typeOf(other))
      fail("the shape of its result depends on data");
    Expression e(shapeOf(result));
    result = e.materialize(builder, e.select(e.leaf(builder.broadcast(condition, e.shape)),
                                             e.leaf(result), e.leaf(other)));
  }
  return results;
}

} // namespace tilec::importing
