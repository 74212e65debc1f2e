#include "tilec/Conversion/GraphToMid.h"
#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec {

namespace {

using namespace graph;
using planner::Node;
using planner::Use;
using ValueKind = planner::Value::Kind;

class Describer {
public:
  Describer(func::FuncOp function, bool streams) : streams(streams) {
    graph.function = function;
    problem.target = targetOf(function->getParentOfType<ModuleOp>());
  }

  GraphProblem run() {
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

private:
  /// Constants that name the same expressions are one value.
  static const void *keyOf(mlir::Value base) {
    auto constant = base.getDefiningOp<ConstantOp>();
    return constant ? constant.getLayers().getAsOpaquePointer() : base.getAsOpaquePointer();
  }

  static IndexMap storedViewOf(OpOperand &operand) {
    IndexMap view = termOf(operand.get()).view;
    Operation *user = operand.getOwner();
    return isTask(user) ? planner::storedView(taskOf(user), operand.getOperandNumber(), view)
                        : view;
  }

  /// Whether an input or a constant can be laid out for each use alone.
  bool servesUsesApart(mlir::Value base) const {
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

  size_t define(mlir::Value value, ValueKind kind = ValueKind::Computed,
                GraphProblem::Source source = {}) {
    problem.values.push_back({typeOf(value), kind, source.layers ? std::ssize(source.layers) : 1});
    graph.sources.push_back(source);
    return ids[keyOf(value)] = problem.values.size() - 1;
  }

  void add(Operation *op, Node node) {
    if (node.kind != Node::Kind::Compute)
      node.task = {.results = {problem.values[node.results[0]].type}};
    graph.ops.push_back(op);
    problem.nodes.push_back(std::move(node));
  }

  size_t idOf(mlir::Value base, Operation *user) {
    if (auto known = ids.find(keyOf(base)); known != ids.end())
      return known->second;
    auto constant = base.getDefiningOp<ConstantOp>();
    if (!constant && base.getDefiningOp())
      throw Error("this graph has not been through 'store-hard-views' and 'split-constants'",
                  ExitCode::BadInput, placeOf(base.getLoc()));
    size_t id = constant ? define(base, ValueKind::Constant, {.layers = constant.getLayers()})
                         : define(base, ValueKind::Input,
                                  {.port = cast<BlockArgument>(base).getArgNumber()});
    if (!servesUsesApart(base))
      add(user,
          {.kind = Node::Kind::Source,
           .name =
               constant ? cast<FlatSymbolRefAttr>(constant.getLayers()[0]).getValue().str() : "",
           .results = {id}});
    return id;
  }

  Use useOf(OpOperand &operand) {
    Term term = termOf(operand.get());
    return {idOf(term.base, operand.getOwner()), storedViewOf(operand), term.fill};
  }

  void describeComputation(Operation *op) {
    PlanEntry entry = planEntryOf(op);
    Node node{.kind = isTask(op) ? Node::Kind::Compute : Node::Kind::Assemble,
              .name = entry.name,
              .pin = entry.pin,
              .finishPin = entry.finishPin};
    for (OpOperand &operand : op->getOpOperands())
      node.operands.push_back(useOf(operand));
    for (mlir::Value result : op->getResults())
      node.results.push_back(define(result));
    if (isTask(op))
      node.task = taskOf(op);
    if (auto concat = dyn_cast<ConcatOp>(op); concat && node.operands.size() > 1) {
      Shape offsets(shapeOf(concat).size(), 0);
      for (Use &piece : node.operands) {
        piece.offsets = offsets;
        offsets[concat.getAxis()] += piece.view.shape()[concat.getAxis()];
      }
    }
    add(op, std::move(node));
  }

  void describeRepeat(RepeatOp repeat) {
    Block &body = *repeat.getBody();
    for (Operation &op : body)
      for (mlir::Value operand : op.getOperands()) {
        mlir::Value base = termOf(operand).base;
        auto constant = base.getDefiningOp<ConstantOp>();
        bool isInvariant =
            constant ? constant.getLayers().size() == 1 : base.getParentBlock() != &body;
        if (isInvariant && !isa<ViewOp>(op))
          idOf(base, &op);
      }
    std::vector<Use> starts;
    for (OpOperand &operand : repeat->getOpOperands())
      starts.push_back(useOf(operand));
    for (auto [start, argument, result] :
         llvm::zip(starts, body.getArguments(), repeat.getResults())) {
      add(repeat,
          {.kind = Node::Kind::Assemble, .operands = {start}, .results = {define(argument)}});
      ids[keyOf(result)] = problem.values.size() - 1;
    }

    size_t first = problem.nodes.size();
    for (Operation &op : body.without_terminator())
      describe(&op);
    for (auto [operand, argument] : llvm::zip(body.back().getOpOperands(), body.getArguments()))
      add(&body.back(), {.kind = Node::Kind::Carry,
                         .operands = {useOf(operand)},
                         .results = {ids[keyOf(argument)]}});
    for (Node &node : llvm::drop_begin(problem.nodes, first)) {
      node.iterations = int64_t(repeat.getCount());
      node.firstOfBody = first;
      node.lastOfBody = problem.nodes.size() - 1;
    }
  }

  void addOutput(GraphProblem::Output output) {
    problem.values[output.value].isOutput = true;
    graph.outputs.push_back(std::move(output));
  }

  /// The host can read the pieces of a result where they lie, which saves holding it twice.
  bool describeAsOutput(ConcatOp concat) {
    ArrayRef<OpOperand *> users = uses[keyOf(concat)];
    if (users.size() != 1 || !isa<func::ReturnOp>(users[0]->getOwner()) ||
        concat.getInputs().size() == 1)
      return false;
    Shape shape = shapeOf(concat), offsets(shape.size(), 0);
    std::optional<IndexMap> ofPort = invert(termOf(users[0]->get()).view, shape);
    std::vector<GraphProblem::Output> pieces;
    for (mlir::Value piece : concat.getInputs()) {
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

  void describe(Operation *op) {
    if (auto repeat = dyn_cast<RepeatOp>(op))
      return describeRepeat(repeat);
    if (auto concat = dyn_cast<ConcatOp>(op); concat && describeAsOutput(concat))
      return;
    if ((isTask(op) && op->getNumOperands()) || isa<ConcatOp>(op))
      return describeComputation(op);
    if (!isa<func::ReturnOp>(op))
      return;
    for (OpOperand &result : op->getOpOperands()) {
      if (isEmpty(result.get()) || joinedByHost.contains(result.getOperandNumber()))
        continue;
      Term term = termOf(result.get());
      std::optional<IndexMap> view = invert(term.view, shapeOf(term.base));
      if (!view || !ids.contains(keyOf(term.base)))
        throw Error("this graph has not been through 'store-hard-views'", ExitCode::BadInput,
                    placeOf(op->getLoc()));
      addOutput({result.getOperandNumber(), ids[keyOf(term.base)], *view});
    }
  }

  bool streams;
  GraphProblem graph;
  planner::Problem &problem = graph.problem;
  DenseMap<const void *, size_t> ids;
  DenseSet<unsigned> joinedByHost;
  DenseMap<const void *, SmallVector<OpOperand *>> uses;
};

} // namespace

GraphProblem describeProblem(func::FuncOp function, bool streams) {
  return Describer(function, streams).run();
}

} // namespace tilec
