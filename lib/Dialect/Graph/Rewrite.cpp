#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"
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

void eraseUnused(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (op.use_empty() && !op.hasTrait<OpTrait::IsTerminator>())
      op.erase();
}

} // namespace

void rewrite(func::FuncOp function, function_ref<Values(Operation *, Builder &)> replace) {
  Sweeper sweeper;
  OpBuilder ops(function.getContext(), &sweeper);
  for (Operation &op : llvm::make_early_inc_range(function.front())) {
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

void tidy(func::FuncOp function) {
  eraseUnused(function.front());
  rewrite(function, [](Operation *op, Builder &builder) -> Values {
    if (auto view = dyn_cast<ViewOp>(op))
      return {builder.view(termOf(view))};
    auto map = dyn_cast<MapOp>(op);
    if (!map || map.getInputs().empty())
      return {};
    return builder.map(map.getProgram().getValue(), Values(map.getInputs()),
                       shapeOf(map->getResult(0)));
  });
  IRRewriter rewriter(function.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
  eraseUnused(function.front());
}

} // namespace tilec::graph
