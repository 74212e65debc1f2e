#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

namespace {

/// The results that are used, and the carried values from which those are computed.
BitVector neededResults(RepeatOp repeat) {
  Block *body = repeat.getBody();
  BitVector needed(repeat.getNumResults());
  Values stack;
  auto need = [&](unsigned result) {
    needed.set(result);
    stack.push_back(body->back().getOperand(result));
  };
  for (OpResult result : repeat.getResults())
    if (!result.use_empty())
      need(result.getResultNumber());
  for (DenseSet<Value> seen; !stack.empty();) {
    Value value = stack.pop_back_val();
    if (value.getParentBlock() != body || !seen.insert(value).second)
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value))
      need(argument.getArgNumber());
    else
      llvm::append_range(stack, valuesReadBy(value.getDefiningOp()));
  }
  return needed;
}

void eraseUnused(Block &block);

void eraseUnused(RepeatOp repeat) {
  Block *body = repeat.getBody();
  OpBuilder ops(repeat);
  Builder builder(ops, repeat.getLoc());
  // A carried value that never changes is an invariant, and so is one without elements.
  for (auto [initial, argument, next, result] :
       llvm::zip(repeat.getInputs(), body->getArguments(), body->back().getOperands(),
                 repeat.getResults()))
    if (next == argument || next == initial || isEmpty(initial)) {
      argument.replaceAllUsesWith(initial);
      result.replaceAllUsesWith(initial);
    }
  for (Value result : repeat.getResults())
    if (isEmpty(result) && !result.use_empty())
      result.replaceAllUsesWith(builder.splat(typeOf(result), 0));

  BitVector unneeded = neededResults(repeat).flip();
  body->back().eraseOperands(unneeded);
  eraseUnused(*body);
  if (unneeded.none())
    return;
  Values initial, kept;
  for (unsigned result = 0; result < unneeded.size(); ++result) {
    if (unneeded[result])
      continue;
    kept.push_back(repeat.getResult(result));
    if (result < repeat.getNumOperands())
      initial.push_back(repeat.getOperand(result));
  }
  unneeded.resize(repeat.getNumOperands());
  body->eraseArguments(unneeded);
  RepeatOp shorter = restate(repeat, initial, Values(body->back().getOperands()));
  for (auto [old, now] : llvm::zip(kept, shorter.getResults()))
    old.replaceAllUsesWith(now);
  repeat.erase();
}

void eraseUnused(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(block))))
    if (op.use_empty())
      op.erase();
    else if (auto repeat = dyn_cast<RepeatOp>(op))
      eraseUnused(repeat);
}

bool variesByItself(Operation *op) {
  auto constant = dyn_cast<ConstantOp>(op);
  // An advance is counted by the repeats around it, so even a whole repeat must stay where it is.
  WalkResult advancing = op->walk([](AttentionOp attention) {
    return attention.getAdvance() ? WalkResult::interrupt() : WalkResult::advance();
  });
  return isa<SliceOp>(op) || (constant && constant.getLayers().size() > 1) ||
         advancing.wasInterrupted();
}

void hoistInvariants(RepeatOp repeat) {
  for (Operation &op : llvm::make_early_inc_range(repeat.getBody()->without_terminator()))
    if (!variesByItself(&op) && llvm::none_of(valuesReadBy(&op), [&](Value value) {
          return value.getParentBlock() == repeat.getBody();
        }))
      op.moveBefore(repeat);
}

/// CSE leaves these alone, since equal ones in different repeats differ.
void mergeSlicesAndConstants(Block *block) {
  DenseMap<const void *, Value> firsts;
  for (Operation &op : *block) {
    auto constant = dyn_cast<ConstantOp>(op);
    if (!constant && !isa<SliceOp>(op))
      continue;
    const void *key = constant ? constant.getLayers().getAsOpaquePointer()
                               : op.getOperand(0).getAsOpaquePointer();
    if (auto [first, isNew] = firsts.try_emplace(key, op.getResult(0)); !isNew)
      op.getResult(0).replaceAllUsesWith(first->second);
  }
}

} // namespace

bool touchesHost(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return isa<LoadOp, StoreOp>(inner) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

void tidy(func::FuncOp function) {
  // All below takes ops to be pure.
  if (touchesHost(function))
    return;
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
  function.walk(hoistInvariants);
  // Merging operands makes slices equal, and merging those their users.
  bool hasRepeats = !function.getOps<RepeatOp>().empty();
  for (int round = 0; round <= hasRepeats; ++round) {
    function.walk(mergeSlicesAndConstants);
    IRRewriter rewriter(function.getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, function);
  }
  eraseUnused(function.front());
}

} // namespace tilec::graph
