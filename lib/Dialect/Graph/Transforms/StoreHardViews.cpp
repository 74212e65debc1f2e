#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/State.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

namespace {

/// Whether the host can read a result straight from the layout of the op that computes it.
bool isReadable(const Term &term, const DenseSet<Operation *> &constants) {
  Operation *producer = term.base.getDefiningOp();
  if (auto row = asRowOfStack(term))
    return invert(row->second, ArrayRef(shapeOf(term.base)).drop_front()).has_value();
  return producer && !constants.contains(producer) && invert(term.view, shapeOf(term.base));
}

} // namespace

void storeHardViews(func::FuncOp function) {
  DenseSet<Operation *> constants = constantOpsOf(function);
  SmallVector<Operation *> all;
  function.front().walk([&](Operation *op) { all.push_back(op); });
  for (Operation &op : llvm::make_pointee_range(all)) {
    if (constants.contains(&op))
      continue;
    OpBuilder ops(&op);
    Builder builder(ops, op.getLoc());
    for (OpOperand &operand : op.getOpOperands()) {
      if (isEmpty(operand.get()))
        continue;
      Term term = termOf(operand.get());
      bool padded = !term.view.guards.empty(), isHard = false;
      // One move writes one fill value, into padding and guarded elements alike.
      if (isTask(&op) && padded)
        isHard =
            paddingOf(taskOf(&op), operand.getOperandNumber()).value_or(term.fill) != term.fill;
      else if (isa<ConcatOp>(op))
        isHard = padded && op.getNumOperands() > 1;
      else if (isa<func::ReturnOp>(op))
        isHard = !stateWritten(operand) && !isReadable(term, constants);
      else
        isHard = isa<ViewOp>(op) && operand.get().getDefiningOp<ViewOp>();
      if (isHard)
        operand.set(builder.store(operand.get()));
    }
  }
}

} // namespace tilec::graph
