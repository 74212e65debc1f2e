#include "tilec/Conversion/GraphToMid.h"
#include "tilec/Dialect/Mid/IR/MidOps.h"
#include "tilec/Planner/Planner.h"
#include "tilec/Planner/Weights.h"

using namespace mlir;

namespace tilec {

namespace {

using planner::Node;
using planner::Placement;
using planner::Route;
using planner::Use;

OperationInfo infoOf(const Node &node, const Placement &placement, Operation *op) {
  const Task &task = node.task;
  OperationInfo info{.name = node.name,
                     .kind = node.kind == Node::Kind::Compute ? std::string(nameOf(task.kind))
                                                              : "concat",
                     .location = placeOf(op->getLoc()),
                     .multiplyAdds = checkedMul(multiplyAddsOf(task), node.iterations)};
  auto list = [](const std::vector<TensorType> &types) {
    return llvm::join(
        llvm::map_range(types,
                        [](const TensorType &type) { return typeText(type.shape, type.element); }),
        ", ");
  };
  info.shapes = (task.operands.empty() ? "" : list(task.operands) + " → ") + list(task.results);
  ScalarType type = (task.kind == TaskKind::Contract ? task.operands : task.results)[0].element;
  info.precision = isF8(type) ? "f8" : nameOf(type);

  Rule rule = ruleFor(placement.signature, placement.choice);
  Shape grid = gridOf(rule, placement.choice);
  for (int64_t axis = 0; axis < std::ssize(grid); ++axis)
    info.grid.push_back({rule.axes[axis].name, rule.axes[axis].extent, grid[axis],
                         placement.choice.blocks[axis],
                         axis == rule.inner ? placement.choice.chunks : 1});
  for (const planner::Rejection &rejection : placement.rejected)
    info.rejected.push_back({rejection.grid, rejection.reason, rejection.cycles});
  return info;
}

/// Nothing, unless the route is a weight's.
std::optional<Keeping> keepingOf(Route::Kind kind) {
  switch (kind) {
  case Route::Kind::Pinned:
    return Keeping::Pinned;
  case Route::Kind::Spread:
    return Keeping::Spread;
  case Route::Kind::Streamed:
    return Keeping::Streamed;
  default:
    return std::nullopt;
  }
}

class MidBuilder {
public:
  MidBuilder(const GraphProblem &graph, const planner::Plan &plan, ModuleOp module)
      : graph(graph), problem(graph.problem), plan(plan),
        ops(OpBuilder::atBlockEnd(module.getBody())), location(graph.function->getLoc()),
        interface(interfaceOf(graph.function)), placed(problem.values.size()) {}

  void run() {
    func::FuncOp function = createSuccessor(ops, graph.function);
    for (size_t index = 0; index < problem.nodes.size(); ++index) {
      const Node &node = problem.nodes[index];
      location = graph.ops[index]->getLoc();
      if (node.iterations > 1 && index == node.firstOfBody)
        enterRepeat(node);
      if (!node.name.empty() && node.kind != Node::Kind::Source) {
        origin = int32_t(interface.operations.size());
        interface.operations.push_back(infoOf(node, plan.nodes[index].main, graph.ops[index]));
      }
      build(node, plan.nodes[index]);
      if (node.iterations > 1 && index == node.lastOfBody)
        leaveRepeat();
    }
    for (const auto &[port, value, view] : graph.outputs)
      mid::OutputOp::create(ops, location, placed[value], port, view);
    setInterface(function, interface);
  }

private:
  template <typename Op, typename... Args> Value create(const Layout &layout, Args &&...args) {
    Op op = Op::create(ops, location, mid::placedType(ops.getContext(), layout),
                       std::forward<Args>(args)...);
    setOrigin(op, origin);
    return op;
  }

  Value redistribute(ArrayRef<Value> sources, ArrayRef<IndexMap> views, const Layout &layout,
                     Reason reason, uint64_t fill = 0, uint64_t axis = 0) {
    auto attrs = llvm::map_to_vector(views, [&](const IndexMap &view) -> Attribute {
      return graph::IndexMapAttr::get(ops.getContext(), view);
    });
    return create<mid::RedistributeOp>(layout, reason, sources, ops.getArrayAttr(attrs), axis,
                                       fill);
  }

  Value constant(const Use &use, const Layout &layout, Keeping keeping, uint64_t fill) {
    bool perChip = keeping != Keeping::Pinned && problem.target.chips > 1 &&
                   planner::isCopiedPerChip(layout, plan.policy.weightsPerChip &&
                                                        keeping != Keeping::Streamed);
    return create<mid::ConstantOp>(layout, keeping, graph.sources[use.value].layers, use.view, fill,
                                   perChip);
  }

  /// `source` is null unless the route is a move.
  Value bring(Value source, const Use &use, const Placement &placement, size_t operand,
              Reason reason) {
    const auto &[kind, stage] = placement.routes[operand];
    const Layout &layout = placement.layouts.operands[operand], &first = stage ? *stage : layout;
    uint64_t fill = use.view.guards.empty()
                        ? paddingOf(placement.signature.task, operand).value_or(0)
                        : use.fill;
    if (std::optional<Keeping> keeping = keepingOf(kind))
      return constant(use, layout, *keeping, fill);
    if (kind == Route::Kind::Move && !stage && mid::layoutOf(source) == layout &&
        use.view.isIdentity(shapeOf(source)))
      return source;
    Value value =
        kind == Route::Kind::Host
            ? create<mid::InputOp>(first, graph.sources[use.value].port, use.view)
            : redistribute(source, use.view, first, stage ? Reason::Layout : reason, fill);
    return stage ? redistribute(value, IndexMap::identity(layout.shape()), layout, reason) : value;
  }

  ValueRange compute(const Placement &placement, ArrayRef<Value> operands) {
    auto types = llvm::map_to_vector(placement.layouts.results, [&](const Layout &layout) -> Type {
      return mid::placedType(ops.getContext(), layout);
    });
    auto op = mid::ComputeOp::create(ops, location, types, placement.signature, placement.choice,
                                     operands);
    setOrigin(op, origin);
    return op.getResults();
  }

  void buildCompute(const Node &node, const planner::NodePlan &chosen) {
    SmallVector<Value> operands;
    for (auto [i, use] : llvm::enumerate(node.operands))
      operands.push_back(bring(placed[use.value], use, chosen.main, i, Reason::Inputs));
    ValueRange results = compute(chosen.main, operands);
    if (chosen.finisher) {
      operands.clear();
      for (auto [i, partial] : llvm::enumerate(results))
        operands.push_back(bring(partial, {.view = IndexMap::identity(shapeOf(partial))},
                                 *chosen.finisher, i, Reason::PartialSums));
      results = compute(*chosen.finisher, operands);
    }
    for (auto [id, result] : llvm::zip(node.results, results))
      placed[id] = result;
  }

  void build(const Node &node, const planner::NodePlan &chosen) {
    if (node.kind == Node::Kind::Compute)
      return buildCompute(node, chosen);
    const Layout &layout = chosen.main.layouts.results[0];
    size_t id = node.results[0];
    if (node.kind == Node::Kind::Source) {
      Use whole{id, IndexMap::identity(layout.shape())};
      int64_t port = graph.sources[id].port;
      placed[id] = port >= 0 ? create<mid::InputOp>(layout, port, whole.view)
                             : constant(whole, layout, Keeping::Pinned, 0);
      return;
    }
    auto sources =
        llvm::map_to_vector(node.operands, [&](const Use &use) { return placed[use.value]; });
    auto views = llvm::map_to_vector(node.operands, [](const Use &use) { return use.view; });
    const Shape &offsets = node.operands.back().offsets;
    Value whole = redistribute(sources, views, layout, Reason::Layout, node.operands[0].fill,
                               llvm::find_if(offsets, std::identity()) - offsets.begin());
    (node.kind == Node::Kind::Carry ? yields.emplace_back() : placed[id]) = whole;
  }

  void enterRepeat(const Node &first) {
    carried.clear();
    yields.clear();
    for (size_t index = first.firstOfBody; index <= first.lastOfBody; ++index)
      if (problem.nodes[index].kind == Node::Kind::Carry)
        carried.push_back(problem.nodes[index].results[0]);
    auto initial = llvm::map_to_vector(carried, [&](size_t id) { return placed[id]; });
    auto repeat = mid::RepeatOp::create(ops, location, ValueRange(initial).getTypes(),
                                        first.iterations, initial);
    Block *body = ops.createBlock(&repeat.getRegion());
    for (size_t id : carried)
      placed[id] = body->addArgument(placed[id].getType(), location);
  }

  void leaveRepeat() {
    Operation *repeat = mid::YieldOp::create(ops, location, yields)->getParentOp();
    ops.setInsertionPointAfter(repeat);
    for (auto [id, result] : llvm::zip(carried, repeat->getResults()))
      placed[id] = result;
  }

  const GraphProblem &graph;
  const planner::Problem &problem;
  const planner::Plan &plan;
  OpBuilder ops;
  Location location;
  Interface interface;
  int32_t origin = -1;
  std::vector<Value> placed;
  std::vector<size_t> carried;
  SmallVector<Value> yields;
};

} // namespace

void buildMid(const GraphProblem &graph, const planner::Plan &plan, ModuleOp module) {
  module.getContext()->loadDialect<mid::MidDialect>();
  MidBuilder(graph, plan, module).run();
}

} // namespace tilec
