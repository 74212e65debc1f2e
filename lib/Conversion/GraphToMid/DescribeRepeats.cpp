#include "Describer.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

SliceOp Describer::slicerOf(ConcatOp concat) {
  auto slice = concat->hasOneUse() ? dyn_cast<SliceOp>(*concat->user_begin()) : nullptr;
  bool isSibling = slice && slice->getParentOp()->getBlock() == concat->getBlock();
  return isSibling && concat.getAxis() == 0 ? slice : nullptr;
}

std::optional<GraphProblem::Source> Describer::homeOf(SliceOp slice) const {
  auto isReadOnce = [&](Value base) { return uses.at(keyOf(base)).size() == 1; };
  Term whole = termOf(slice.getSource());
  if (auto constant = whole.base.getDefiningOp<ConstantOp>())
    if (constant.getLayers().size() == 1 && isReadOnce(constant) && whole.view.guards.empty())
      return Source{.layers = constant.getLayers(), .view = whole.view, .isSliced = true};
  // The host delivers before any repeat starts, and each value once.
  if (slice->getParentOp()->getParentOp() != graph.function)
    return std::nullopt;
  auto portOf = [&](const Term &term) -> int64_t {
    auto input = dyn_cast<BlockArgument>(term.base);
    return input && !stateRead(input) && isReadOnce(input) && term.view.guards.empty() &&
                   term.view.isInjective()
               ? int64_t(input.getArgNumber())
               : -1;
  };
  if (portOf(whole) >= 0)
    return Source{.ports = {portOf(whole)}, .view = whole.view, .isSliced = true};

  auto stack = slice.getSource().getDefiningOp<ConcatOp>();
  if (!stack || slicerOf(stack) != slice || stack.getNumOperands() != slice.getCount())
    return std::nullopt;
  if (SmallVector<Attribute> names = stateSlicedBy(slice);
      stateGroups.find(names) &&
      llvm::all_of(stack.getInputs(), [&](Value row) { return isReadOnce(termOf(row).base); }))
    return Source{.state = ArrayAttr::get(slice.getContext(), names), .isSliced = true};
  Source inputs{.view = termOf(stack.getInputs()[0]).view, .isSliced = true};
  for (const Term &row : llvm::map_range(stack.getInputs(), termOf))
    inputs.ports.push_back(row.view == inputs.view ? portOf(row) : -1);
  inputs.view->digits.erase(inputs.view->digits.begin());
  return llvm::is_contained(inputs.ports, -1) ? std::nullopt : std::optional(inputs);
}

// The node stands just before the slice's first use, so that the two are planned together.
size_t Describer::describeSlice(SliceOp slice) {
  std::optional<Source> home = homeOf(slice);
  if (home && home->state)
    return defineState(slice, *home, slice);
  Node node{.kind = home ? Node::Kind::Source : Node::Kind::Slice};
  if (auto stack = slice.getSource().getDefiningOp<ConcatOp>(); !home)
    node.operands =
        stack && slicerOf(stack) ? piecesOf(stack) : std::vector{useOf(slice->getOpOperand(0))};
  ValueKind kind = !home          ? ValueKind::Computed
                   : home->layers ? ValueKind::Constant
                                  : ValueKind::Input;
  size_t id = define(slice, kind, home.value_or(Source{.isSliced = true}));
  problem.values[id].layers = slice.getCount();
  node.results = {id};
  add(slice, std::move(node));
  return id;
}

void Describer::describeRepeat(RepeatOp repeat) {
  Block &body = *repeat.getBody();
  // What the body reads from outside gets its layout before the loop.
  body.walk([&](Operation *op) {
    auto slice = dyn_cast<SliceOp>(op);
    if (isa<ViewOp>(op) || (slice && homeOf(slice)))
      return;
    auto stack = slice ? slice.getSource().getDefiningOp<ConcatOp>() : nullptr;
    for (Value operand : stack &&slicerOf(stack) ? stack->getOperands() : op->getOperands())
      if (Value base = termOf(operand).base; !repeat.getRegion().isAncestor(base.getParentRegion()))
        idOf(base, op);
  });
  std::vector<Use> starts;
  for (OpOperand &operand : repeat->getOpOperands())
    starts.push_back(useOf(operand));
  for (auto [start, argument, result] :
       llvm::zip(starts, body.getArguments(), repeat.getResults())) {
    size_t id = define(argument, replacesState(result) ? ValueKind::State : ValueKind::Computed);
    add(repeat, {.kind = Node::Kind::Assemble, .operands = {start}, .results = {id}});
    ids[keyOf(result)] = id;
  }
  if (repeat.getNumResults() == 0 && !touchesHost(repeat))
    return;

  problem.loops.push_back({problem.nodes.size(), 0, int64_t(repeat.getCount()), loop});
  loop = std::ssize(problem.loops) - 1;
  for (Operation &op : body.without_terminator())
    describe(&op);
  for (auto [next, result] : llvm::zip(body.back().getOpOperands(), repeat.getResults())) {
    Node node{.kind = Node::Kind::Carry,
              .task = {.results = {typeOf(next.get())}},
              .operands = {useOf(next)}};
    if (next.getOperandNumber() >= repeat.getNumOperands()) {
      node.kind = Node::Kind::Stack;
      define(result, replacesState(result) ? ValueKind::State : ValueKind::Computed);
    }
    node.results = {ids[keyOf(result)]};
    add(&body.back(), std::move(node));
  }
  problem.loops[loop].last = problem.nodes.size() - 1;
  loop = problem.loops[loop].parent;
}

} // namespace tilec::graph
