// A value that is carried, sliced, stacked or kept as state has memory of its own, in some shape.
// If that is the shape in which its op works, the op can work in that very memory.

#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/State.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

namespace {

/// A value as the result of a computing op or a repeat, in another order.
struct Reordering {
  /// The value as a view of that result, and the result as a view of the value.
  IndexMap outward, inward;
};

std::optional<Reordering> reorderingOf(Value value) {
  Term term = termOf(value);
  Operation *producer = term.base.getDefiningOp();
  if (term.base == value || !(isTask(producer) || isa_and_present<RepeatOp>(producer)))
    return std::nullopt;
  std::optional<IndexMap> inward = invert(term.view, shapeOf(term.base));
  return inward ? std::optional(Reordering{term.view, *inward}) : std::nullopt;
}

/// Gives an argument the inward shape. Its users see it as before.
void reorderArgument(BlockArgument argument, const Reordering &order) {
  OpBuilder ops = OpBuilder::atBlockBegin(argument.getOwner());
  Type before = argument.getType();
  argument.setType(cast<RankedTensorType>(before).clone(order.inward.shape()));
  auto view = ViewOp::create(ops, argument.getLoc(), before, argument,
                             IndexMapAttr::get(ops.getContext(), order.outward), 0);
  argument.replaceAllUsesExcept(view, view);
}

void reorderOperand(OpOperand &operand, const Reordering &order) {
  OpBuilder ops(operand.getOwner());
  operand.set(Builder(ops, operand.getOwner()->getLoc()).view(operand.get(), order.inward));
}

void orientSlice(SliceOp slice) {
  auto view = slice->hasOneUse() ? dyn_cast<ViewOp>(*slice->user_begin()) : nullptr;
  if (!view || !invert(view.getIndex().getValue(), shapeOf(slice)))
    return;
  OpBuilder ops(slice->getParentOp());
  Builder builder(ops, slice.getLoc());
  Value stack =
      builder.view(slice.getSource(), view.getIndex().getValue().stacked(slice.getCount()));
  ops.setInsertionPoint(slice);
  view.replaceAllUsesWith(builder.sliceOf(stack));
}

void orientRepeat(RepeatOp repeat) {
  for (auto slice : llvm::to_vector(repeat.getOps<SliceOp>()))
    orientSlice(slice);
  auto count = int64_t(repeat.getCount());
  for (OpOperand &next : repeat.getBody()->back().getOpOperands()) {
    std::optional<Reordering> order = reorderingOf(next.get());
    if (!order)
      continue;
    unsigned number = next.getOperandNumber();
    reorderOperand(next, *order);
    if (number < repeat.getNumOperands()) {
      reorderArgument(repeat.getBody()->getArgument(number), *order);
      reorderOperand(repeat->getOpOperand(number), *order);
    } else {
      order = {order->outward.stacked(count), order->inward.stacked(count)};
    }
    OpResult result = repeat->getResult(number);
    auto before = cast<RankedTensorType>(result.getType());
    result.setType(before.clone(order->inward.shape()));
    OpBuilder ops(repeat->getNextNode());
    auto view = ViewOp::create(ops, repeat.getLoc(), before, result,
                               IndexMapAttr::get(ops.getContext(), order->outward), 0);
    result.replaceAllUsesExcept(view, view);
  }
}

} // namespace

void orientStorage(ModuleOp module) {
  // The first program that updates a state decides.
  DenseMap<Attribute, std::optional<Reordering>> orders;
  SymbolTable symbols(module);
  for (func::FuncOp function : programsOf(module)) {
    function.walk(orientRepeat);
    for (OpOperand &result : function.front().back().getOpOperands()) {
      FlatSymbolRefAttr name = stateWritten(result);
      if (!name || orders.contains(name))
        continue;
      std::optional<Reordering> &order = orders[name] = reorderingOf(result.get());
      auto state = symbols.lookup<ExpressionOp>(name.getAttr());
      StateInfo info = stateInfoOf(state);
      std::optional<IndexMap> stored = order ? compose(order->inward, info.view) : std::nullopt;
      if (!stored || !info.follows.empty()) {
        order.reset();
        continue;
      }
      setStateInfo(state, {info.port, *stored});
      reorderOperand(state.getBody()->back().getOpOperand(0), *order);
    }
  }
  for (func::FuncOp function : programsOf(module)) {
    for (BlockArgument argument : function.getArguments())
      if (std::optional<Reordering> order = orders.lookup(stateRead(argument)))
        reorderArgument(argument, *order);
    for (OpOperand &result : function.front().back().getOpOperands())
      if (std::optional<Reordering> order = orders.lookup(stateWritten(result)))
        reorderOperand(result, *order);
    updateType(function);
    if (!orders.empty() || !function.getOps<RepeatOp>().empty())
      tidy(function);
  }
}

} // namespace tilec::graph
