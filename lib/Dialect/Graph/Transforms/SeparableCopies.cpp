// Writing separable ops again, for a few items.

#include "Separable.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Ops/Definition.h"

using namespace mlir;

namespace tilec::graph {

Value sliceItems(Builder &builder, Value base, Cut cut, int64_t items, int64_t first,
                 int64_t count) {
  IndexMap view = viewOfPieces(shapeOf(base), cut, items, first, 1, count);
  view.digits.erase(view.digits.begin());
  return builder.view(base, view);
}

Value Separable::copyOf(Builder &builder, Value value, std::optional<Cut> cut, const Piece &piece,
                        const IRMapping &copies) const {
  Term term = termOf(value);
  Value base = copies.lookupOrDefault(term.base);
  if (!cut)
    return builder.view(base, term.view, term.fill);
  CutView view = CutView::of(term.view, shapeOf(term.base), *cut, items).value();
  if (view.source && base == term.base)
    base = piece.read(base, *view.source);
  return builder.view(base, view.narrowed(piece.count), term.fill);
}

void Separable::copyOp(Builder &builder, Operation *op, const Piece &piece,
                       IRMapping &copies) const {
  Cuts wanted = operandCuts.lookup(op);
  wanted.resize(op->getNumOperands());
  Values operands;
  for (auto [operand, cut] : llvm::zip(op->getOperands(), wanted))
    operands.push_back(copyOf(builder, operand, cut, piece, copies));

  Operation *copy = builder.ops.cloneWithoutRegions(*op);
  copy->setOperands(operands);
  for (auto [old, result] : llvm::zip(op->getResults(), copy->getResults())) {
    Shape shape = shapeOf(old);
    if (std::optional<Cut> cut = cutOf(old))
      shape[cut->axis] = shape[cut->axis] / items * piece.count;
    result.setType(cast<RankedTensorType>(old.getType()).clone(shape));
    copies.map(old, result);
  }
  if (int64_t stride = diagonals.lookup(op)) {
    auto attention = cast<AttentionOp>(copy);
    attention.setDiagonal(*attention.getDiagonal() + piece.first * stride);
    if (!piece.advance.empty())
      attention.setAdvanceAttr(builder.ops.getI64ArrayAttr(
          llvm::map_to_vector(piece.advance, [&](int64_t step) { return step * stride; })));
  }
  if (auto repeat = dyn_cast<RepeatOp>(op)) {
    OpBuilder::InsertionGuard guard(builder.ops);
    Block *body = builder.ops.createBlock(&copy->getRegion(0));
    for (auto [argument, initial] : llvm::zip(repeat.getBody()->getArguments(), operands))
      copies.map(argument, body->addArgument(initial.getType(), argument.getLoc()));
    for (Operation &inner : *repeat.getBody())
      if (!isa<ViewOp>(inner))
        copyOp(builder, &inner, piece, copies);
  }
}

IRMapping Separable::copy(Builder &builder, const Piece &piece) const {
  IRMapping copies;
  for (Operation *op : llvm::reverse(members))
    copyOp(builder, op, piece, copies);
  return copies;
}

Value Separable::join(Builder &builder, Value old, Value stack, Value rest, int64_t count) const {
  if (old.getDefiningOp() == reduction) {
    Value parts = rest ? builder.concat({stack, builder.stack(rest)}, 0) : stack;
    Task task = taskOf(reduction);
    return builder.task(definitionOf(task).finisher(task, shapeOf(parts)[0]), parts)[0];
  }
  Cut cut = cutOf(old).value();
  Value joined = builder.view(stack, viewOfJoined(shapeOf(stack), cut, count));
  return rest ? builder.concat({joined, rest}, cut.axis) : joined;
}

void Separable::wrapInLoop(int64_t count) const {
  Operation *last = members.front();
  Block *block = last->getBlock();
  auto isUsedOutside = [&](auto &self, Value value) -> bool {
    return llvm::any_of(value.getUsers(), [&](Operation *user) {
      return isa<ViewOp>(user) ? self(self, user->getResult(0))
                               : !llvm::is_contained(members, block->findAncestorOpInBlock(*user));
    });
  };
  Values results;
  for (Operation *op : llvm::reverse(members))
    for (Value result : op->getResults())
      if (isUsedOutside(isUsedOutside, result))
        results.push_back(result);

  OpBuilder ops(last), outside(last);
  Builder builder(ops, last->getLoc());
  int64_t pieces = items / count, done = pieces * count;
  auto resultsOf = [&](const IRMapping &copies) {
    return Values(llvm::map_range(results, [&](Value result) { return copies.lookup(result); }));
  };
  RepeatOp loop = builder.repeat(pieces, {}, [&](const Values &) {
    Block *body = ops.getBlock();
    auto slice = [&](Value leaf, Cut cut) {
      if (repeatsItems(leaf, cut, items))
        return sliceItems(builder, leaf, cut, items, 0, count);
      OpBuilder first = OpBuilder::atBlockBegin(body);
      Value stack = Builder(outside, leaf.getLoc())
                        .view(leaf, viewOfPieces(shapeOf(leaf), cut, items, 0, pieces, count));
      return Builder(first, leaf.getLoc()).sliceOf(stack);
    };
    Shape advance;
    for (Operation *op = last; (op = op->getParentOfType<RepeatOp>());)
      advance.push_back(0);
    advance.push_back(count);
    return resultsOf(copy(builder, {0, count, advance, slice}));
  });

  Values rests(results.size());
  if (done < items) {
    auto slice = [&](Value leaf, Cut cut) {
      return sliceItems(builder, leaf, cut, items, done, items - done);
    };
    IRMapping copies = copy(builder, {done, items - done, {}, slice});
    for (Operation *op : members)
      markAsRest(copies.lookup(op->getResult(0)).getDefiningOp());
    rests = resultsOf(copies);
  }
  for (auto [old, stack, rest] : llvm::zip(results, loop.getResults(), rests))
    old.replaceAllUsesWith(join(builder, old, stack, rest, count));

  for (Operation *op : members) {
    // Views of its results may lie before it, or in a member that is gone.
    for (Value result : op->getResults())
      for (Operation *view : llvm::to_vector(result.getUsers()))
        view->erase();
    op->erase();
  }
  sortTopologically(block);
}

} // namespace tilec::graph
