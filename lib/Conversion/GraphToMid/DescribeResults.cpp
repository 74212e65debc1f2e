// What outlasts a run: outputs and state.

#include "Describer.h"

using namespace mlir;

namespace tilec::graph {

void Describer::addOutput(GraphProblem::Output output) {
  problem.values[output.value].isOutput = true;
  graph.outputs.push_back(std::move(output));
}

// The host can read the pieces of a result where they lie, which saves holding it twice.
bool Describer::describeAsOutput(ConcatOp concat) {
  ArrayRef<OpOperand *> users = uses[keyOf(concat)];
  if (users.size() != 1 || !isa<func::ReturnOp>(users[0]->getOwner()) || stateWritten(*users[0]) ||
      concat.getInputs().size() == 1)
    return false;
  Shape shape = shapeOf(concat), offsets(shape.size(), 0);
  std::optional<IndexMap> ofPort = invert(termOf(users[0]->get()).view, shape);
  std::vector<GraphProblem::Output> pieces;
  for (Value piece : concat.getInputs()) {
    Term term = termOf(piece);
    std::optional<IndexMap> view = invert(term.view, shapeOf(term.base));
    view = view ? compose(*view, IndexMap::slice(shape, shapeOf(piece), offsets)) : std::nullopt;
    view = view && ofPort ? compose(*view, *ofPort) : std::nullopt;
    if (!view || !isTask(term.base.getDefiningOp()))
      return false;
    pieces.push_back({users[0]->getOperandNumber(), ids.at(keyOf(term.base)), *view});
    offsets[concat.getAxis()] += shapeOf(piece)[concat.getAxis()];
  }
  for (GraphProblem::Output &piece : pieces)
    addOutput(std::move(piece));
  return joinedByHost.insert(users[0]->getOperandNumber()).second;
}

size_t Describer::defineState(Value value, Source source, Operation *user) {
  size_t group = stateGroups.find(source.state.getValue())->group;
  size_t id = define(value, ValueKind::State, std::move(source));
  Node node{.kind = Node::Kind::Source, .results = {id}};
  if (auto [first, isNew] = graph.stateNodes.try_emplace(group, problem.nodes.size()); isNew)
    problem.values[id].layers = std::ssize(stateGroups.groups[group]);
  else
    node.within = problem.nodes[first->second].results[0];
  add(user, std::move(node));
  return id;
}

// Only a guess, for the planner's count of memory. Bufferisation decides.
bool Describer::replacesState(OpResult result) const {
  Operation *op = result.getOwner();
  auto isState = [&](Value operand) {
    auto id = ids.find(keyOf(operand));
    return id != ids.end() && problem.values[id->second].kind == ValueKind::State;
  };
  auto isStored = [](OpOperand &use) { return bool(stateWritten(use)); };
  if (auto repeat = dyn_cast<RepeatOp>(op))
    return result.getResultNumber() < op->getNumOperands()
               ? isState(op->getOperand(result.getResultNumber())) &&
                     llvm::any_of(result.getUses(), isStored)
               : stateGroups.find(stateUpdatedBy(result)).has_value();
  if (!isTask(op) || op->getNumResults() != 1)
    return false;
  return llvm::any_of(op->getOpOperands(), [&](OpOperand &operand) {
    if (!isState(operand.get()))
      return false;
    Aliasing aliasing = aliasingOf(taskOf(op), operand.getOperandNumber());
    return aliasing == Aliasing::Must ||
           (aliasing == Aliasing::May && llvm::any_of(result.getUses(), isStored));
  });
}

void Describer::addStore(Operation *exit, Use use, ArrayRef<Attribute> names) {
  size_t group = stateGroups.find(names)->group;
  if (!graph.stateNodes.contains(group))
    for (Value argument : graph.function.getArguments())
      if (stateRead(argument) == names[0])
        idOf(argument, exit);
  if (!graph.stateNodes.contains(group))
    fail("a function must take the state that it updates");
  size_t state = problem.nodes[graph.stateNodes[group]].results[0];
  TensorType type{problem.values[state].type.element, use.view.shape()};
  graph.stores[problem.nodes.size()] = ArrayAttr::get(exit->getContext(), names);
  add(exit, {.kind = Node::Kind::Carry,
             .task = {.results = {type}},
             .operands = {std::move(use)},
             .results = {state}});
}

void Describer::describeReturn(Operation *exit) {
  DenseSet<Attribute> stored;
  for (OpOperand &result : exit->getOpOperands()) {
    FlatSymbolRefAttr name = stateWritten(result);
    if (isEmpty(result.get()) || joinedByHost.contains(result.getOperandNumber()) ||
        stored.contains(name))
      continue;
    Term term = termOf(result.get());
    auto row = asRowOfStack(term);
    if (name) {
      SmallVector<Attribute> all = row ? stateUpdatedBy(term.base) : SmallVector<Attribute>();
      if (llvm::is_contained(all, name) && stateGroups.find(all)) {
        addStore(exit, {ids[keyOf(term.base)], IndexMap::identity(shapeOf(term.base))}, all);
        stored.insert_range(all);
      } else {
        addStore(exit, useOf(result), Attribute(name));
      }
      continue;
    }
    Shape shape = ArrayRef(shapeOf(term.base)).drop_front(row.has_value());
    std::optional<IndexMap> view = invert(row ? row->second : term.view, shape);
    if (!view || !ids.contains(keyOf(term.base)))
      throw Error("this graph has not been through 'store-hard-views'", ExitCode::BadInput,
                  placeOf(exit->getLoc()));
    addOutput({result.getOperandNumber(), ids[keyOf(term.base)], *view,
               row ? std::optional(row->first) : std::nullopt});
  }
  // State that nothing reads or writes any more still needs a place.
  for (Value argument : graph.function.getArguments())
    if (Attribute name = stateRead(argument);
        name && !isEmpty(argument) && !graph.stateNodes.contains(stateGroups.find(name)->group))
      idOf(argument, exit);
}

} // namespace tilec::graph
