#include "Describer.h"

#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

Describer::Describer(func::FuncOp function, bool streams)
    : streams(streams), stateGroups(function->getParentOfType<ModuleOp>()) {
  graph.function = function;
  problem.target = targetOf(function->getParentOfType<ModuleOp>());
}

GraphProblem Describer::run() {
  graph.function.walk([&](Operation *op) {
    if (!isa<ViewOp>(op))
      for (OpOperand &operand : op->getOpOperands())
        if (!isEmpty(operand.get()))
          uses[keyOf(termOf(operand.get()).base)].push_back(&operand);
  });
  for (Operation &op : graph.function.front())
    describe(&op);
  return std::move(graph);
}

const void *Describer::keyOf(Value base) {
  auto constant = base.getDefiningOp<ConstantOp>();
  return constant && constant.getLayers().size() == 1 ? constant.getLayers().getAsOpaquePointer()
                                                      : base.getAsOpaquePointer();
}

static IndexMap storedViewOf(OpOperand &operand) {
  IndexMap view = termOf(operand.get()).view;
  Operation *user = operand.getOwner();
  return isTask(user) ? storedView(taskOf(user), operand.getOperandNumber(), view) : view;
}

bool Describer::servesUsesApart(Value base) const {
  constexpr int64_t small = 1 << 16;
  ArrayRef<OpOperand *> all = uses.at(keyOf(base));
  int64_t elements = product(shapeOf(base)), stored = 0;
  for (OpOperand *use : all) {
    if (!isTask(use->getOwner()))
      return false;
    int64_t seen = product(storedViewOf(*use).shape());
    if (seen > std::max(2 * elements, small))
      return false;
    stored += seen;
  }
  if (base.getDefiningOp())
    return streams || all.size() == 1 || stored <= std::max(elements + elements / 2, 4 * small);
  // The host sends each value once, before the program starts, and pads with zeros.
  Operation *user = all[0]->getOwner();
  return all.size() == 1 && user->getParentOp() == graph.function &&
         storedViewOf(*all[0]).isInjective() && !termOf(all[0]->get()).fill &&
         !paddingOf(taskOf(user), all[0]->getOperandNumber()).value_or(0);
}

size_t Describer::define(Value value, ValueKind kind, Source source) {
  problem.values.push_back({typeOf(value), kind, source.layers ? std::ssize(source.layers) : 1});
  problem.values.back().loop = problem.values.back().layers > 1 ? loop : -1;
  graph.sources.push_back(std::move(source));
  return ids[keyOf(value)] = problem.values.size() - 1;
}

void Describer::add(Operation *op, Node node) {
  if (node.task.results.empty())
    node.task.results = {problem.values[node.results[0]].type};
  node.loop = loop;
  node.isRest = isRest(op);
  graph.ops.push_back(op);
  problem.nodes.push_back(std::move(node));
}

size_t Describer::idOf(Value base, Operation *user) {
  if (auto known = ids.find(keyOf(base)); known != ids.end())
    return known->second;
  if (auto slice = base.getDefiningOp<SliceOp>())
    return describeSlice(slice);
  if (FlatSymbolRefAttr name = stateRead(base))
    return defineState(base, {.state = ArrayAttr::get(base.getContext(), name)}, user);
  auto constant = base.getDefiningOp<ConstantOp>();
  if (!constant && base.getDefiningOp())
    throw Error("this graph has not been through 'store-hard-views' and 'split-constants'",
                ExitCode::BadInput, placeOf(base.getLoc()));
  size_t id = constant
                  ? define(base, ValueKind::Constant, {.layers = constant.getLayers()})
                  : define(base, ValueKind::Input, {{cast<BlockArgument>(base).getArgNumber()}});
  if (!servesUsesApart(base))
    add(user,
        {.kind = Node::Kind::Source,
         .name = constant ? cast<FlatSymbolRefAttr>(constant.getLayers()[0]).getValue().str() : "",
         .results = {id}});
  return id;
}

planner::Use Describer::useOf(OpOperand &operand) {
  Term term = termOf(operand.get());
  return {idOf(term.base, operand.getOwner()), storedViewOf(operand), term.fill};
}

std::vector<planner::Use> Describer::piecesOf(ConcatOp concat) {
  std::vector<Use> pieces;
  Shape offsets(concat.getNumOperands() > 1 ? shapeOf(concat).size() : 0, 0);
  for (OpOperand &operand : concat->getOpOperands()) {
    pieces.emplace_back(useOf(operand)).offsets = offsets;
    if (!offsets.empty())
      offsets[concat.getAxis()] += shapeOf(operand.get())[concat.getAxis()];
  }
  return pieces;
}

void Describer::describeComputation(Operation *op) {
  PlanEntry entry = planEntryOf(op);
  Node node{.name = entry.name, .pin = entry.pin, .finishPin = entry.finishPin};
  if (auto concat = dyn_cast<ConcatOp>(op)) {
    node.kind = Node::Kind::Assemble;
    node.operands = piecesOf(concat);
  } else {
    node.task = taskOf(op);
    for (OpOperand &operand : op->getOpOperands())
      node.operands.push_back(useOf(operand));
  }
  for (OpResult result : op->getResults())
    node.results.push_back(
        define(result, replacesState(result) ? ValueKind::State : ValueKind::Computed));
  add(op, std::move(node));
}

void Describer::describe(Operation *op) {
  if (auto repeat = dyn_cast<RepeatOp>(op))
    return describeRepeat(repeat);
  if (isa<func::ReturnOp>(op))
    return describeReturn(op);
  if (auto load = dyn_cast<LoadOp>(op))
    return add(op, {.kind = Node::Kind::Load, .results = {define(load)}});
  if (isa<StoreOp>(op)) {
    Use source = useOf(op->getOpOperand(0));
    problem.values.push_back({typeOf(op->getOperand(0))});
    graph.sources.emplace_back();
    return add(
        op,
        {.kind = Node::Kind::Store, .operands = {source}, .results = {problem.values.size() - 1}});
  }
  auto concat = dyn_cast<ConcatOp>(op);
  if (concat ? !slicerOf(concat) && !describeAsOutput(concat) : isTask(op) && op->getNumOperands())
    describeComputation(op);
}

} // namespace tilec::graph

tilec::GraphProblem tilec::describeProblem(func::FuncOp function, bool streams) {
  return graph::Describer(function, streams).run();
}
