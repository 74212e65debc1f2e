#include "Importer.h"
#include "mlir/IR/AffineExprVisitor.h"

using namespace mlir;

namespace tilec::importing {

namespace {

/// A structured op, named or generic, as an expression over its loops.
class LoopNest {
public:
  LoopNest(Importer &importer, linalg::LinalgOp op)
      : builder(importer.builder), op(op), maps(op.getIndexingMapsArray()),
        operands(importer[op->getOperands()]), e(loopExtents()), scalars(importer, e) {}

  Values run() {
    size_t firstInit = op.getNumDpsInputs();
    Values results(operands.begin() + firstInit, operands.end());
    if (product(e.shape) == 0)
      return results;

    std::vector<Id> arguments;
    for (size_t i = 0; i < operands.size(); ++i) {
      bool accumulates = i >= firstInit && !axesOf(i, /*used=*/false).empty();
      bool isRead =
          i < op.getBlock()->getNumArguments() && !op.getBlock()->getArgument(i).use_empty();
      arguments.push_back(accumulates || !isRead
                              ? e.placeholder(elementOf(operands[i]))
                              : extract(builder, e, operands[i], subscriptsOf(i)));
    }
    running.assign(arguments.begin() + ptrdiff_t(firstInit), arguments.end());
    updated = scalars.importBlock(*op.getBlock(), arguments);
    for (OpResult result : op->getResults())
      if (!result.use_empty())
        results[result.getResultNumber()] = computeResult(result.getResultNumber());
    return results;
  }

private:
  Shape loopExtents() {
    Shape extents(op.getNumLoops(), -1);
    for (auto [map, operand] : llvm::zip(maps, operands))
      for (auto [expr, extent] : llvm::zip(map.getResults(), shapeOf(operand))) {
        auto loop = dyn_cast<AffineDimExpr>(expr);
        if (loop && !llvm::is_contained({int64_t{-1}, extent}, extents[loop.getPosition()]))
          fail("its operands give loop {} both {} and {} iterations", loop.getPosition(),
               extents[loop.getPosition()], extent);
        if (loop)
          extents[loop.getPosition()] = extent;
      }
    product(extents); // Throws if it overflows.
    if (llvm::is_contained(extents, -1))
      fail("no operand gives the extent of one of its loops");
    return extents;
  }

  /// The loops longer than one iteration that an operand's subscripts do, or do not, use.
  Shape axesOf(size_t operand, bool used) const {
    Shape axes = firstIntegers(e.shape.size());
    std::erase_if(axes, [&](int64_t axis) {
      return e.shape[axis] == 1 || maps[operand].isFunctionOfDim(axis) != used;
    });
    return axes;
  }

  std::vector<Id> subscriptsOf(size_t operand) {
    if (positions.empty())
      for (size_t axis = 0; axis < e.shape.size(); ++axis)
        positions.push_back(scalars.position(axis));
    std::vector<Id> subscripts;
    for (AffineExpr expr : maps[operand].getResults())
      subscripts.push_back(scalars.affine(expr, positions, {}));
    return subscripts;
  }

  /// The results whose running values this one needs, itself included.
  std::vector<size_t> entangledWith(size_t result) const {
    std::vector<size_t> group = {result};
    for (size_t i = 0; i < group.size(); ++i)
      for (Id leaf : e.leavesOf(updated[group[i]]))
        if (size_t other = llvm::find(running, leaf) - running.begin();
            !e.termAt(leaf) && !llvm::is_contained(group, other))
          group.push_back(other);
    llvm::sort(group);
    return group;
  }

  Value computeResult(size_t result) {
    size_t firstInit = op.getNumDpsInputs(), operand = firstInit + result;
    Shape kept = axesOf(operand, true), reduced = axesOf(operand, false);
    if (reduced.empty())
      return place(operand, e.materialize(builder, updated[result]));

    std::vector<size_t> group = entangledWith(result);
    std::vector<Id> from, to;
    Values initial;
    std::vector<Shape> groups = singly(kept);
    for (size_t member : group) {
      if (axesOf(firstInit + member, true) != kept)
        fail("results that depend on one another are reduced along different loops");
      from.push_back(running[member]);
      to.push_back(updated[member]);
      Id start =
          extract(builder, e, operands[firstInit + member], subscriptsOf(firstInit + member));
      initial.push_back(builder.group(e.materialize(builder, start), groups));
    }
    Value total = reduce(
        builder, e, from, to, initial, reduced, kept,
        targetOf(op->getParentOfType<ModuleOp>()))[llvm::find(group, result) - group.begin()];
    return place(operand, builder.ungroup(total, e.shape, groups));
  }

  /// An output with a value of the loops' shape written into it.
  Value place(size_t operand, Value value) {
    Value output = operands[operand];
    std::vector<Id> subscripts = subscriptsOf(operand);
    Shape written = e.shape;
    for (int64_t axis : axesOf(operand, false))
      written[axis] = 1;
    IndexMap map;
    for (int64_t extent : written)
      map.digits.push_back({extent});
    for (Id subscript : subscripts)
      map.source.push_back(e.linearOf(subscript).value_or(Linear{0, Shape(written.size(), 0)}));
    map.simplify();
    if (std::optional<IndexMap> inverse = invert(map, shapeOf(output)))
      return builder.view(value, *inverse);
    if (!map.isInjective() && op.payloadUsesValueFromOperand(&op->getOpOperand(operand)))
      fail("it may update one element of its result from several parallel iterations");
    return scatter(builder, e, output, subscripts, e.leaf(value), overwrite(elementOf(output)));
  }

  Builder &builder;
  linalg::LinalgOp op;
  SmallVector<AffineMap> maps;
  Values operands;
  Expression e;
  ScalarImporter scalars;
  std::vector<Id> positions, running, updated;
};

} // namespace

Values importLinalg(Importer &importer, linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    fail("it works on memrefs, and only tensors are supported");
  return LoopNest(importer, op).run();
}

} // namespace tilec::importing
