#include "tilec/Conversion/GraphToMid.h"
#include "tilec/Dialect/Mid/IR/MidOps.h"
#include "tilec/Planner/PlanFile.h"
#include "tilec/Planner/Planner.h"
#include "tilec/Planner/Weights.h"

using namespace mlir;

namespace tilec {

namespace {

using planner::Node;
using planner::Placement;
using planner::Route;
using planner::Use;

OperationInfo infoOf(const Node &node, const Placement &placement, Operation *op,
                     int64_t iterations) {
  const Task &task = node.task;
  OperationInfo info{.name = node.name,
                     .kind = node.kind == Node::Kind::Compute ? std::string(nameOf(task.kind))
                                                              : "concat",
                     .location = placeOf(op->getLoc()),
                     .multiplyAdds = checkedMul(multiplyAddsOf(task), iterations)};
  auto list = [](const std::vector<TensorType> &types) {
    return llvm::join(
        llvm::map_range(types,
                        [](const TensorType &type) { return typeText(type.shape, type.element); }),
        ", ");
  };
  info.shapes = (task.operands.empty() ? "" : list(task.operands) + " → ") + list(task.results);
  ScalarType type = (multiplyAddsOf(task) ? task.operands : task.results)[0].element;
  info.precision = isF8(type) ? "f8" : nameOf(type);

  Rule rule = ruleFor(placement.signature, placement.choice);
  Shape grid = gridOf(rule, placement.choice);
  for (int64_t axis = 0; axis < std::ssize(grid); ++axis)
    info.grid.push_back({rule.axes[axis].name, rule.axes[axis].extent, grid[axis],
                         placement.choice.blocks[axis],
                         axis == rule.inner ? placement.choice.chunks : 1});
  for (const planner::Rejection &rejection : placement.rejected)
    info.rejected.push_back(
        {rejection.grid, rejection.reason, rejection.cycles, toJson(rejection.pin)});
  info.estimatedCycles = placement.cycles;
  return info;
}

/// Nothing, unless the route is a weight's.
std::optional<Residence> residenceOf(Route::Kind kind) {
  switch (kind) {
  case Route::Kind::Pinned:
    return Residence::Pinned;
  case Route::Kind::Spread:
    return Residence::Spread;
  case Route::Kind::Streamed:
  case Route::Kind::Held:
    return Residence::Streamed;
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
      while (nextLoop < problem.loops.size() && problem.loops[nextLoop].first == index)
        enterRepeat();
      if (node.kind == Node::Kind::Load)
        origin = originAfter(index);
      if (isOperation(node)) {
        origin = int32_t(interface.operations.size());
        interface.operations.push_back(
            infoOf(node, plan.nodes[index].main, graph.ops[index], problem.iterationsOf(node)));
      }
      build(index);
      while (!open.empty() && problem.loops[open.back().loop].last == index)
        leaveRepeat();
    }
    for (const auto &[port, value, view, row] : graph.outputs)
      mid::OutputOp::create(ops, location, placed[value], port, view,
                            row ? ops.getI64IntegerAttr(*row) : nullptr);
    setInterface(function, interface);
  }

private:
  static bool isOperation(const Node &node) {
    return !node.name.empty() && node.kind != Node::Kind::Source;
  }

  /// The number that the next operation will have.
  int32_t originAfter(size_t index) const {
    bool exists = llvm::any_of(llvm::drop_begin(problem.nodes, index), isOperation);
    return exists ? int32_t(interface.operations.size()) : origin;
  }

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

  Value constant(const Use &use, const Layout &layout, Residence residence, uint64_t fill,
                 bool isHeld = false) {
    bool perChip = residence != Residence::Pinned && problem.target.chips > 1 &&
                   planner::isCopiedPerChip(layout, plan.policy.weightsPerChip &&
                                                        residence != Residence::Streamed);
    int64_t layerLoop = problem.values[use.value].loop;
    int64_t outer = layerLoop < 0 ? 0
                                  : std::ranges::find(open.rbegin(), open.rend(), size_t(layerLoop),
                                                      &OpenRepeat::loop) -
                                        open.rbegin();
    return create<mid::ConstantOp>(layout, residence, graph.sources[use.value].layers, use.view,
                                   fill, perChip, outer, isHeld);
  }

  /// `source` is null unless the route is a move.
  Value bring(Value source, const Use &use, const Placement &placement, size_t operand,
              Reason reason) {
    const auto &[kind, stage] = placement.routes[operand];
    const Layout &layout = placement.layouts.operands[operand], &first = stage ? *stage : layout;
    uint64_t fill = use.view.guards.empty()
                        ? paddingOf(placement.signature.task, operand).value_or(0)
                        : use.fill;
    if (std::optional<Residence> residence = residenceOf(kind))
      return constant(use, layout, *residence, fill, kind == Route::Kind::Held);
    IndexMap view = use.view;
    if (kind == Route::Kind::Shared) {
      source = constant(use, *use.home, Residence::Pinned, fill);
      view = IndexMap::identity(layout.shape());
    }
    if (kind != Route::Kind::Host && !stage && mid::layoutOf(source) == layout &&
        view.isIdentity(shapeOf(source)))
      return source;
    Value value =
        kind == Route::Kind::Host
            ? create<mid::InputOp>(first, ArrayRef(graph.sources[use.value].ports), use.view)
            : redistribute(source, view, first, stage ? Reason::Layout : reason, fill);
    return stage ? redistribute(value, IndexMap::identity(layout.shape()), layout, reason) : value;
  }

  ValueRange compute(const Placement &placement, ArrayRef<Value> operands) {
    auto types = llvm::map_to_vector(placement.layouts.results, [&](const Layout &layout) -> Type {
      return mid::placedType(ops.getContext(), layout);
    });
    auto op = mid::ComputeOp::create(ops, location, types, placement.signature, placement.choice,
                                     operands, false, false);
    setOrigin(op, origin);
    return op.getResults();
  }

  void buildCompute(const Node &node, const planner::NodePlan &chosen) {
    SmallVector<Value> operands;
    for (auto [i, use] : llvm::enumerate(node.operands)) {
      const Shape &stored = chosen.main.signature.stored[i];
      operands.push_back(stored.size() > use.view.digits.size()
                             ? bring(placed[use.value], {.view = use.view.stacked(stored[0])},
                                     chosen.main, i, Reason::PartialSums)
                             : bring(placed[use.value], use, chosen.main, i, Reason::Inputs));
    }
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

  Value buildSource(const Node &node, const Layout &layout) {
    const GraphProblem::Source &source = graph.sources[node.results[0]];
    Use whole{node.results[0], source.view.value_or(IndexMap::identity(layout.shape()))};
    return source.state    ? create<mid::LoadOp>(layout, source.state)
           : source.layers ? constant(whole, layout, Residence::Pinned, 0)
                           : create<mid::InputOp>(layout, ArrayRef(source.ports), whole.view);
  }

  Value assemble(const Node &node, const Layout &layout) {
    auto sources =
        llvm::map_to_vector(node.operands, [&](const Use &use) { return placed[use.value]; });
    auto views = llvm::map_to_vector(node.operands, [](const Use &use) { return use.view; });
    const Shape &offsets = node.operands.back().offsets;
    return redistribute(sources, views, layout, Reason::Layout, node.operands[0].fill,
                        llvm::find_if(offsets, std::identity()) - offsets.begin());
  }

  void build(size_t index) {
    const Node &node = problem.nodes[index];
    if (node.kind == Node::Kind::Compute)
      return buildCompute(node, plan.nodes[index]);
    const Layout &layout = plan.nodes[index].main.layouts.results[0];
    auto valueIn = [&](const Layout &whole) {
      return node.kind == Node::Kind::Source ? buildSource(node, whole) : assemble(node, whole);
    };
    size_t id = node.results[0];
    if (auto store = graph.stores.find(index); store != graph.stores.end()) {
      int64_t count = std::ssize(store->second);
      Value next = valueIn(count > 1 ? layout.stacked(count) : layout);
      setOrigin(mid::StoreOp::create(ops, location, next, store->second), origin);
    } else if (auto load = dyn_cast<graph::LoadOp>(graph.ops[index]);
               node.kind == Node::Kind::Load) {
      placed[id] = create<mid::HostLoadOp>(layout, load.getArray(), load.getView().getValue(),
                                           load.getAdvance());
    } else if (auto spill = dyn_cast<graph::StoreOp>(graph.ops[index]);
               node.kind == Node::Kind::Store) {
      setOrigin(mid::HostStoreOp::create(ops, location, valueIn(layout), spill.getArray(),
                                         spill.getView().getValue(), spill.getAdvance()),
                origin);
    } else if (node.kind == Node::Kind::Carry || node.kind == Node::Kind::Stack) {
      open.back().yields.push_back(valueIn(layout));
    } else if (graph.sources[id].isSliced) {
      OpBuilder::InsertPoint inside = ops.saveInsertionPoint();
      ops.setInsertionPoint(open.back().repeat);
      Value stack = valueIn(layout.stacked(problem.loops[node.loop].count));
      ops.restoreInsertionPoint(inside);
      placed[id] = create<mid::SliceOp>(layout, stack);
    } else {
      placed[id] = valueIn(layout);
    }
  }

  void enterRepeat() {
    const planner::Loop &loop = problem.loops[nextLoop];
    OpenRepeat &opened = open.emplace_back(OpenRepeat{nextLoop});
    SmallVector<Value> initial;
    SmallVector<Type> types;
    for (size_t index = loop.first; index <= loop.last; ++index) {
      const Node &node = problem.nodes[index];
      bool isCarried = node.kind == Node::Kind::Carry;
      if (node.loop != int64_t(nextLoop) || (!isCarried && node.kind != Node::Kind::Stack))
        continue;
      const Layout &layout = plan.nodes[index].main.layouts.results[0];
      opened.results.push_back(node.results[0]);
      types.push_back(
          mid::placedType(ops.getContext(), isCarried ? layout : layout.stacked(loop.count)));
      if (isCarried)
        initial.push_back(placed[node.results[0]]);
    }
    opened.repeat = mid::RepeatOp::create(ops, location, types, loop.count, initial);
    Block *body = ops.createBlock(&opened.repeat.getRegion());
    for (auto [id, first] : llvm::zip(opened.results, initial))
      placed[id] = body->addArgument(first.getType(), location);
    ++nextLoop;
  }

  void leaveRepeat() {
    OpenRepeat closed = open.pop_back_val();
    mid::YieldOp::create(ops, location, closed.yields);
    ops.setInsertionPointAfter(closed.repeat);
    for (auto [id, result] : llvm::zip(closed.results, closed.repeat.getResults()))
      placed[id] = result;
  }

  struct OpenRepeat {
    size_t loop;
    mid::RepeatOp repeat;
    std::vector<size_t> results;
    SmallVector<Value> yields;
  };

  const GraphProblem &graph;
  const planner::Problem &problem;
  const planner::Plan &plan;
  OpBuilder ops;
  Location location;
  Interface interface;
  int32_t origin = -1;
  std::vector<Value> placed;
  /// The repeats around the node at hand, outermost first.
  SmallVector<OpenRepeat, 2> open;
  size_t nextLoop = 0;
};

} // namespace

void buildMid(const GraphProblem &graph, const planner::Plan &plan, ModuleOp module) {
  module.getContext()->loadDialect<mid::MidDialect>();
  MidBuilder(graph, plan, module).run();
}

} // namespace tilec
