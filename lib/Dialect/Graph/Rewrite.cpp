#include "mlir/IR/PatternMatch.h"
#include "tilec/Dialect/Graph/Builder.h"

using namespace mlir;

namespace tilec::graph {

namespace {

/// Collects the ops that may have lost their last use.
struct Sweeper : OpBuilder::Listener {
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    suspects.insert(op);
  }

  void sweep() {
    while (!suspects.empty()) {
      Operation *op = suspects.pop_back_val();
      if (!op->use_empty() || op->hasTrait<OpTrait::IsTerminator>())
        continue;
      for (Value operand : op->getOperands())
        if (Operation *producer = operand.getDefiningOp())
          suspects.insert(producer);
      op->erase();
    }
  }

  llvm::SetVector<Operation *> suspects;
};

} // namespace

void updateType(func::FuncOp function) {
  Block &body = function.front();
  function.setType(FunctionType::get(function.getContext(), body.getArgumentTypes(),
                                     body.back().getOperandTypes()));
}

static void rewrite(Block &block, function_ref<Values(Operation *, Builder &)> replace) {
  Sweeper sweeper;
  OpBuilder ops(block.getParentOp()->getContext(), &sweeper);
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto repeat = dyn_cast<RepeatOp>(op))
      rewrite(*repeat.getBody(), replace);
    ops.setInsertionPoint(&op);
    Builder builder(ops, op.getLoc());
    auto view = dyn_cast<ViewOp>(op);
    bool isStacked = view && view.getSource().getDefiningOp<ViewOp>();
    Values values = isStacked ? Values{builder.view(termOf(view))} : replace(&op, builder);
    if (!values.empty()) {
      Operation *heir = termOf(values[0]).base.getDefiningOp();
      if (heir && sweeper.suspects.contains(heir) && nameOf(heir).empty() && !nameOf(&op).empty())
        heir->setDiscardableAttrs(op.getDiscardableAttrDictionary());
      op.replaceAllUsesWith(values);
      sweeper.suspects.insert(&op);
    }
    sweeper.sweep();
  }
}

void rewrite(func::FuncOp function, function_ref<Values(Operation *, Builder &)> replace) {
  rewrite(function.front(), replace);
}

} // namespace tilec::graph
