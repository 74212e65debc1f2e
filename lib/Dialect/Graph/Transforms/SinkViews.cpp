#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

namespace {

bool comesAfter(Value a, Value b, const DenseMap<Operation *, size_t> &positions) {
  return positions.lookup(a.getDefiningOp()) > positions.lookup(b.getDefiningOp());
}

/// The operand whose layout the op should share: the latest of those that are no broadcast.
std::optional<Term> leaderOf(Operation *op, const DenseMap<Operation *, size_t> &positions) {
  std::optional<Term> leader;
  for (Value operand : op->getOperands()) {
    Term term = termOf(operand);
    if (term.view.broadcastFactor() == 1 && !looksConstant(term.base) &&
        (!leader || comesAfter(term.base, leader->base, positions)))
      leader = std::move(term);
  }
  return leader;
}

/// The view's axes from `first` on, without those of extent 1, in the order of its source.
std::vector<Shape> axesInSourceOrder(const Term &term, size_t first) {
  const IndexMap &view = term.view;
  Shape strides = rowMajorStrides(shapeOf(term.base));
  auto strideOf = [&](const Shape &axis) {
    int64_t stride = 0;
    for (auto [index, weight] : llvm::zip(view.source, strides))
      stride += index.steps[view.firstDigit(axis[0] + 1) - 1] * weight;
    return std::abs(stride);
  };
  std::vector<Shape> axes;
  for (size_t axis = first; axis < view.digits.size(); ++axis)
    if (!view.digits[axis].empty())
      axes.push_back({int64_t(axis)});
  std::ranges::stable_sort(axes, std::greater(), strideOf);
  return axes;
}

Values sinkThroughMap(Builder &builder, MapOp map, const Term &leader) {
  Shape shape = leader.view.shape();
  auto restate = [&](const IndexMap &inward, const IndexMap &outward) -> Values {
    if (inward.isIdentity(shape) ||
        !llvm::all_of(map.getInputs(), [&](Value v) { return termOf(v).through(inward); }))
      return {};
    Values operands =
        llvm::map_to_vector(map.getInputs(), [&](Value v) { return builder.view(v, inward); });
    Values results = builder.map(map.getProgram().getValue(), operands, inward.shape());
    for (Value &result : results)
      result = builder.view(result, outward);
    return results;
  };
  if (std::optional<IndexMap> inverse = invert(leader.view, shapeOf(leader.base)))
    if (Values results = restate(*inverse, leader.view);
        !results.empty() || inverse->isIdentity(shape))
      return results;
  IndexMap reordered = IndexMap::group(shape, axesInSourceOrder(leader, 0));
  return restate(reordered, *invert(reordered, shape));
}

Values sinkThroughReduce(Builder &builder, ReduceOp reduce, const Term &leader) {
  std::vector<Shape> rest = axesInSourceOrder(leader, 1), all = rest;
  all.insert(all.begin(), Shape{0});
  Value operand = builder.group(reduce.getInputs()[0], all);
  Task task = taskOf(reduce);
  Shape shape = std::exchange(task.results[0].shape, ArrayRef(shapeOf(operand)).drop_front());
  for (Shape &axis : rest)
    --axis[0];
  return {builder.ungroup(builder.task(task, operand)[0], shape, rest)};
}

} // namespace

void sinkViews(func::FuncOp function) {
  DenseMap<Operation *, size_t> positions;
  size_t position = 0;
  rewrite(function, [&](Operation *op, Builder &builder) -> Values {
    positions[op] = ++position;
    std::optional<Term> leader = isa<MapOp, ReduceOp>(op) ? leaderOf(op, positions) : std::nullopt;
    if (!leader)
      return {};
    Values results = isa<MapOp>(op) ? sinkThroughMap(builder, cast<MapOp>(op), *leader)
                                    : sinkThroughReduce(builder, cast<ReduceOp>(op), *leader);
    for (Value result : results)
      positions[termOf(result).base.getDefiningOp()] = position;
    return results;
  });
  tidy(function);
}

} // namespace tilec::graph
