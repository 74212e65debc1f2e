#include "Fitter.h"

#include "mlir/IR/Verifier.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Planner/Weights.h"
#include "tilec/Support/Log.h"

using namespace mlir;

namespace tilec {

namespace {

using planner::Node;
using planner::Plan;

/// Each attempt sets aside four times the margin of the one before.
constexpr int mostAttempts = 5;
constexpr int64_t firstMargin = 2048;

PlanFile planFileOf(const GraphProblem &graph, const Plan &plan) {
  auto pinFor = [](const planner::Placement &placement) {
    return pinOf(ruleFor(placement.signature, placement.choice), placement.choice);
  };
  PlanFile file{plan.policy};
  if (graph.problem.target.chips > 1 || graph.problem.chipsInTurn > 1)
    file.chipsTakeTurns = graph.problem.chipsInTurn > 1;
  for (auto [node, op, chosen] : llvm::zip(graph.problem.nodes, graph.ops, plan.nodes))
    if (!node.name.empty() && node.kind != Node::Kind::Source)
      file.entries.push_back({node.name, graph::planEntryOf(op).precision, pinFor(chosen.main),
                              chosen.finisher ? pinFor(*chosen.finisher) : Pin{}});
  return file;
}

/// The even share of a tile that weights and state take which the first entry does not use.
int64_t foreignBytes(ModuleOp module) {
  DenseSet<Attribute> own, foreign;
  SmallVector<func::FuncOp> functions = programsOf(module);
  std::string first = interfaceOf(functions[0]).entry;
  for (func::FuncOp function : functions) {
    DenseSet<Attribute> &used = interfaceOf(function).entry == first ? own : foreign;
    function.walk([&](Operation *op) {
      if (isa<func::FuncOp, graph::ConstantOp>(op))
        op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) { used.insert(name); });
    });
  }
  int64_t bytes = 0;
  for (auto expression : module.getOps<graph::ExpressionOp>())
    if (auto name = FlatSymbolRefAttr::get(expression);
        foreign.contains(name) && !own.contains(name))
      bytes += product(shapeOf(expression.getValue())) * sizeOf(elementOf(expression.getValue()));
  return bytes / targetOf(module).totalTiles();
}

int64_t stateBytesOf(ModuleOp module) {
  int64_t bytes = 0;
  for (auto expression : module.getOps<graph::ExpressionOp>())
    if (expression.getState())
      bytes += product(shapeOf(expression.getValue())) * sizeOf(elementOf(expression.getValue()));
  return bytes;
}

} // namespace

Fitter::Fitter(const Lowerer &lowerer, ModuleOp module, Strategy strategy)
    : lowerer(lowerer), observer(*lowerer.options.observer), module(module),
      streams(strategy == Strategy::Streamed) {
  SmallVector<func::FuncOp> functions = programsOf(module);
  if (functions.empty())
    fail("the file has no program");
  for (func::FuncOp function : functions) {
    planner::Problem &problem = graphs.emplace_back(describeProblem(function, streams)).problem;
    problem.sharesWeights = functions.size() > 1;
    if (strategy == Strategy::InTurns)
      problem.chipsInTurn = std::exchange(problem.target.chips, 1);
  }
  graphs[0].problem.foreignBytes = foreignBytes(module) * graphs[0].problem.chipsInTurn;
  planner.emplace(graphs[0].problem);
}

Attempt Fitter::run(std::optional<planner::Policy> saved, bool lastResort) {
  const Target &target = graphs[0].problem.target;
  int64_t capacity = target.memoryLimit - target.memoryBase, reserve = 0, tableReserve = 0;
  std::optional<Plan> best;
  int64_t leastShortfall = INT64_MAX;
  auto realise = [&](const Plan &plan) {
    int64_t estimate = planner->bytesOf(plan);
    return estimate > (lastResort ? 8 * capacity : capacity + capacity / 8) ? unlowered(plan)
                                                                            : lower(plan);
  };
  for (int attempt = 1;; ++attempt) {
    Plan plan = withRunnersUp(saved ? planner->solve(*saved)
                                    : planner->fit(streams, reserve, tableReserve));
    Attempt latest = realise(plan);
    const MemoryUse &memory = latest.findings.memory;
    int64_t estimate = planner->bytesOf(plan);
    bool isLast = attempt == mostAttempts || (!saved && estimate > capacity - reserve);
    if (memory.fits || (isLast && (!lastResort || memory.shortfall <= leastShortfall)))
      return latest;
    if (isLast)
      break;

    logInfo(
        fmt::format("the plan is {} bytes short; planning again", withCommas(memory.shortfall)));
    if (memory.regionOverflow)
      tableReserve =
          memory.regionOverflow + std::max(tableReserve, target.region1Base - target.memoryBase -
                                                             planner->reservedBytesOf(plan));
    else if (!saved)
      reserve = capacity - estimate + memory.shortfall + (firstMargin << (2 * attempt - 2));
    saved.reset();
    if (memory.shortfall < leastShortfall) {
      leastShortfall = memory.shortfall;
      best = std::move(plan);
    }
  }
  return realise(*best);
}

// A package holds each operation's runners-up, and a pin leaves none. So that a saved plan gives
// the same bytes, they are those of the free search if it makes the same choices, or else none.
Plan Fitter::withRunnersUp(Plan pinned) const {
  planner::Problem unpinned = graphs[0].problem;
  bool hasPins = false;
  for (Node &node : unpinned.nodes)
    for (Pin *pin : {&node.pin, &node.finishPin})
      hasPins |= std::exchange(*pin, {}) != Pin{};
  if (!hasPins)
    return pinned;
  Plan found = planner::Planner(unpinned).solve(pinned.policy);
  if (planFileOf(graphs[0], found) == planFileOf(graphs[0], pinned))
    return found;
  for (planner::NodePlan &node : pinned.nodes)
    node.main.rejected.clear();
  return pinned;
}

// The first program is planned freely. Each other reads weights and state where they already lie.
OwningOpRef<ModuleOp> Fitter::buildPrograms(const Plan &first) {
  OwningOpRef mid = ModuleOp::create(module.getLoc());
  setTarget(*mid, targetOf(module));
  for (auto expression : module.getOps<graph::ExpressionOp>())
    mid->push_back(expression->clone());

  std::vector<planner::Planned> planned;
  std::map<size_t, Layout> stateLayouts;
  for (GraphProblem &graph : graphs) {
    if (!planned.empty())
      planner::shareWeights(planned, graph.problem);
    for (auto [group, node] : graph.stateNodes)
      if (auto known = stateLayouts.find(group); known != stateLayouts.end())
        graph.problem.nodes[node].layout = known->second;
    const Plan &plan =
        planned
            .emplace_back(graph.problem, planned.empty()
                                             ? first
                                             : planner::Planner(graph.problem).solve(first.policy))
            .plan;
    for (auto [group, node] : graph.stateNodes)
      stateLayouts.try_emplace(group, plan.nodes[node].main.layouts.results[0]);
    planner::check(graph.problem, plan);
    buildMid(graph, plan, *mid);
  }
  return mid;
}

Attempt Fitter::lower(const Plan &plan) {
  logInfo(fmt::format("{} operations; {} candidates tried, {} cache hits",
                      withCommas(std::ssize(plan.nodes)), withCommas(plan.candidatesTried),
                      withCommas(plan.cacheHits)));
  OwningOpRef<ModuleOp> mid;
  observer.stage("mid", [&] {
    mid = buildPrograms(plan);
    OpPassManager passes(ModuleOp::getOperationName());
    if (graphs[0].problem.chipsInTurn > 1)
      passes.addPass(createDealLayers());
    lowerer.run(passes, *mid);
    runOrThrow(module.getContext(), [&] { return mlir::verify(*mid); });
  });

  OwningOpRef lowered = mid->clone();
  observer.findings = {.plan = planFileOf(graphs[0], plan)};
  for (const Stage &stage : stages())
    if (stage.level > Level::Mid)
      observer.stage(stage.name.str(), [&] {
        OpPassManager passes(ModuleOp::getOperationName());
        stage.addPasses(passes, lowerer.options);
        lowerer.run(passes, *lowered);
      });
  observer.findings.image = exchange::takeImage(*lowered);
  return {std::move(mid), std::exchange(observer.findings, {})};
}

Attempt Fitter::unlowered(const Plan &plan) {
  const planner::Problem &problem = graphs[0].problem;
  const Target &target = problem.target;
  const planner::Estimate &estimate = plan.estimate;
  Findings findings{.plan = planFileOf(graphs[0], plan)};
  // The planner counts state among the residents.
  int64_t state =
      std::min(estimate.residentBytes, ceilDiv(stateBytesOf(module), target.totalTiles()));
  MemoryUse &memory = findings.memory;
  memory = {.fits = false,
            .capacity = target.memoryLimit - target.memoryBase,
            .runtimeBytes = target.runtimeBytes,
            .codeBytes = codeBytes(target, estimate.calls),
            .tableBytes = tableBytes(target, estimate.tableEntries),
            .residentBytes = estimate.residentBytes - state,
            .arenaBytes = estimate.transientBytes,
            .totalResidentBytes = (estimate.residentBytes - state) * target.totalTiles(),
            .stateBytes = state,
            .totalStateBytes = state * target.totalTiles()};
  memory.peakTileBytes =
      planner->reservedBytesOf(plan) + estimate.residentBytes + estimate.transientBytes;
  memory.shortfall = memory.peakTileBytes - memory.capacity;

  const Node &node = problem.nodes[estimate.peakNode];
  Operation *op = graphs[0].ops[estimate.peakNode];
  findings.crowdedOperation = {.name = graph::nameOf(op).str(), .location = placeOf(op->getLoc())};
  auto note = [&](size_t value, StringRef role) {
    const auto &[type, shape] = problem.values[value].type;
    findings.crowd.push_back(
        {.name = fmt::format("its {} {}", role.str(), typeText(shape, type)),
         .bytes = ceilDiv(product(shape) * sizeOf(type), target.totalTiles())});
  };
  for (const planner::Use &use : node.operands)
    note(use.value, "operand");
  for (size_t result : node.results)
    note(result, "result");
  std::ranges::stable_sort(findings.crowd, std::greater(), &Buffer::bytes);
  return {nullptr, std::move(findings)};
}

} // namespace tilec
