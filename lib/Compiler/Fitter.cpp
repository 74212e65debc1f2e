#include "Fitter.h"

#include "mlir/IR/Verifier.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Planner/Weights.h"
#include "tilec/Schedule/Link.h"
#include "tilec/Support/Log.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tilec {

namespace {

using planner::Node;
using planner::Plan;

/// Each attempt sets aside four times the margin of the one before.
constexpr int mostAttempts = 5;
constexpr int64_t firstMargin = 2048;
/// A plan that misses by less than this part of a tile has nearly fitted.
constexpr int64_t nearShare = 32;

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

/// A plan has each microbatch pass through all layers in turn, and a pipeline overlaps them.
double cyclesOnMesh(const Plan &plan, const Mesh &mesh) {
  if (!mesh.isPipeline())
    return plan.estimate.cycles;
  return plan.estimate.cycles * double(mesh.microbatches + mesh.stages - 1) /
         double(mesh.microbatches * mesh.stages);
}

} // namespace

Fitter::Fitter(const Lowerer &lowerer, ModuleOp original, const Strategy &strategy)
    : lowerer(lowerer), observer(*lowerer.options.observer), strategy(strategy),
      machine(targetOf(original)), divided(original.clone()), module(*divided) {
  divideModel();
  SmallVector<func::FuncOp> functions = programsOf(module);
  for (func::FuncOp function : functions) {
    planner::Problem &problem =
        graphs.emplace_back(describeProblem(function, strategy.streams)).problem;
    problem.sharesWeights = functions.size() > 1;
    problem.chipsInTurn = strategy.mesh.stages;
    problem.target.chips = strategy.mesh.parts;
  }
  graphs[0].problem.foreignBytes =
      foreignBytes(module) * targetOf(module).chips / strategy.mesh.parts;
  planner.emplace(graphs[0].problem);
}

void Fitter::divideModel() {
  const auto &[mesh, economy, streams] = strategy;
  OpPassManager passes(ModuleOp::getOperationName());
  if (mesh.isPipeline()) {
    graph::RepeatOp layers = graph::layersOf(programsOf(module)[0]);
    int64_t count = layers ? int64_t(layers.getCount()) : 0;
    if (count < mesh.stages)
      fail("a pipeline of {} stages needs a loop over as many layers, and the model has {}",
           mesh.stages, count);
    passes.addPass(createSplitLayers({.first = count - count % mesh.stages}));
  } else if (economy.residentLayers) {
    passes.addPass(createSplitLayers({.first = economy.residentLayers}));
  }
  if (mesh.replicas > 1 || mesh.microbatches > 1)
    passes.addPass(createSplitBatch({mesh.replicas, mesh.microbatches}));
  if (economy.pieceBytes)
    passes.addPass(createLoopOverPieces({economy.pieceBytes, streams}));
  if (economy.liveBytes)
    passes.addPass(createSpillValues({economy.liveBytes, economy.pieceBytes}));
  if (!passes.empty())
    lowerer.run(passes, module);

  if (graph::touchesHost(module) && llvm::any_of(deploymentOf(module).batches, [&](int64_t batch) {
        return batch % mesh.replicas;
      }))
    fail("replicas that spill must share the batch evenly");

  Target planned = machine;
  planned.chips = mesh.isPipeline() ? mesh.parts : mesh.stages * mesh.parts;
  setTarget(module, planned);
  if (planned.chips < machine.chips || mesh.microbatches > 1)
    setDeployment(module, {mesh, machine.chips, deploymentOf(module).batches});
}

llvm::hash_code Fitter::fingerprint() const {
  llvm::hash_code hash =
      llvm::hash_combine(strategy.streams, strategy.mesh.stages, strategy.mesh.parts);
  for (const GraphProblem &graph : graphs)
    for (const planner::Value &value : graph.problem.values)
      hash = llvm::hash_combine(hash, llvm::hash_combine_range(value.type.shape), value.layers);
  return hash;
}

Fitter::Forecast Fitter::forecast() {
  // A plan that fills more of its room than this has probably been squeezed into it.
  constexpr double crampedShare = 0.7;
  if (!firstPlan)
    firstPlan = planner->fit(strategy.streams);
  const auto &[policy, nodes, estimate, tried, hits] = *firstPlan;
  int64_t capacity = machine.memoryLimit - machine.memoryBase;
  Forecast forecast{cyclesOnMesh(*firstPlan, strategy.mesh), planner->bytesOf(*firstPlan),
                    estimate.residentBytes};
  int64_t codeRoom = machine.region1Base - machine.memoryBase - machine.runtimeBytes;
  forecast.hasMuchCode = codeBytes(machine, estimate.calls) > codeRoom * 3 / 4;
  forecast.hasTooMuchCode = codeBytes(machine, estimate.calls / 4) > codeRoom;
  forecast.mayFit = forecast.bytes <= capacity + capacity / 8;
  forecast.isCramped =
      double(estimate.transientBytes) > crampedShare * double(policy.transientBytes);
  forecast.policy = policy;
  return forecast;
}

PlanFile Fitter::planFileOf(const Plan &plan) const {
  auto pinFor = [](const planner::Placement &placement) {
    return pinOf(ruleFor(placement.signature, placement.choice), placement.choice);
  };
  const GraphProblem &graph = graphs[0];
  PlanFile file{plan.policy};
  if (strategy.mesh != Mesh{.parts = machine.chips} &&
      strategy.mesh != Mesh{.stages = machine.chips})
    file.mesh = strategy.mesh;
  else if (machine.chips > 1)
    file.chipsTakeTurns = strategy.mesh.stages > 1;
  if (strategy.economy != Economy{})
    file.economy = strategy.economy;
  for (auto [node, op, chosen] : llvm::zip(graph.problem.nodes, graph.ops, plan.nodes))
    if (!node.name.empty() && node.kind != Node::Kind::Source && !node.isRest)
      file.entries.push_back({node.name, graph::planEntryOf(op).precision, pinFor(chosen.main),
                              chosen.finisher ? pinFor(*chosen.finisher) : Pin{}});
  return file;
}

// Some of a machine's chips are no ring, so the way between two of them may be longer than planned.
int64_t Fitter::cyclesOf(Executable &executable) const {
  llvm::SaveAndRestore onMachine(executable.target.chips, machine.chips);
  int64_t cycles = 0;
  for (const Program &program : executable.programs)
    cycles += cyclesOnceLinked(executable, program);
  return cycles;
}

Attempt Fitter::run(std::optional<planner::Policy> saved, bool lastResort) {
  const Target &target = graphs[0].problem.target;
  int64_t capacity = target.memoryLimit - target.memoryBase, reserve = 0, tableReserve = 0;
  std::optional<Plan> best;
  int64_t leastShortfall = INT64_MAX;
  bool isSqueezing = false;
  for (int attempt = 1;; ++attempt) {
    Plan plan = withRunnersUp(saved ? planner->solve(*saved)
                              : attempt == 1 && firstPlan
                                  ? *firstPlan
                                  : planner->fit(strategy.streams, reserve, tableReserve));
    // More caution has changed nothing.
    if (best && planFileOf(plan).entries == planFileOf(*best).entries &&
        planner->bytesOf(plan) == planner->bytesOf(*best) && !saved && attempt > 2)
      break;
    Attempt latest = lower(plan, lastResort);
    const MemoryUse &memory = latest.findings.memory;
    int64_t estimate = planner->bytesOf(plan);
    // No prices make the estimate fit, but after a near miss these may do with smaller blocks.
    bool isSqueezed = isSqueezing || (!saved && estimate > capacity - reserve);
    bool isNear = !memory.regionOverflow && memory.shortfall < capacity / nearShare;
    bool isLast =
        attempt == mostAttempts || (isSqueezed && (!isNear || memory.shortfall >= leastShortfall));
    // No plan has fewer calls.
    isLast |= memory.regionOverflow > memory.tableBytes / 2 && memory.codeBytes > memory.tableBytes;
    if (!memory.fits)
      logInfo(fmt::format("{} bytes short; a tile has {} transient, {} resident, {} of code, {} of "
                          "tables",
                          withCommas(memory.shortfall), humanBytes(memory.arenaBytes),
                          humanBytes(memory.residentBytes), humanBytes(memory.codeBytes),
                          humanBytes(memory.tableBytes)));
    if (memory.fits || (isLast && (!lastResort || memory.shortfall <= leastShortfall)))
      return latest;
    if (isLast)
      break;

    if (memory.regionOverflow)
      tableReserve =
          memory.regionOverflow + std::max(tableReserve, target.region1Base - target.memoryBase -
                                                             planner->reservedBytesOf(plan));
    else if (!saved)
      reserve = capacity - estimate + memory.shortfall + (firstMargin << (2 * attempt - 2));
    saved.reset();
    if ((isSqueezing = isSqueezed))
      saved.emplace(plan.policy).transientBytes =
          plan.estimate.transientBytes - memory.shortfall - firstMargin;
    if (memory.shortfall < leastShortfall) {
      leastShortfall = memory.shortfall;
      best = std::move(plan);
    }
  }
  return lastResort ? lower(*best, lastResort) : unlowered(*best);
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
  if (planFileOf(found) == planFileOf(pinned))
    return found;
  for (planner::NodePlan &node : pinned.nodes)
    node.main.rejected.clear();
  return pinned;
}

// The first program is planned freely. Each other reads weights and state where they already lie.
Fitter::Programs Fitter::buildPrograms(const Plan &first) {
  OwningOpRef mid = ModuleOp::create(module.getLoc());
  (*mid)->setAttrs(module->getAttrs());
  setPlan(*mid, {}, "");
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
  Programs programs{std::move(mid)};
  for (const planner::Planned &later : llvm::drop_begin(planned))
    programs.laterTableBytes += later.plan.estimate.tableEntries;
  return programs;
}

Attempt Fitter::lower(const Plan &plan, bool lastResort) {
  int64_t capacity = machine.memoryLimit - machine.memoryBase, bytes = planner->bytesOf(plan);
  int64_t mostBytes = lastResort ? 8 * capacity : capacity + capacity / 8;
  if (bytes > mostBytes)
    return unlowered(plan);
  logInfo(fmt::format("{} operations; {} candidates tried, {} cache hits",
                      withCommas(std::ssize(plan.nodes)), withCommas(plan.candidatesTried),
                      withCommas(plan.cacheHits)));
  Programs programs;
  OwningOpRef<ModuleOp> &mid = programs.mid;
  observer.stage("mid", [&] {
    programs = buildPrograms(plan);
    OpPassManager passes(ModuleOp::getOperationName());
    passes.addPass(createPlaceSideBySide());
    if (strategy.mesh.stages > 1 && !strategy.mesh.isPipeline())
      passes.addPass(createDealLayers());
    passes.addPass(createHoistMoves());
    lowerer.run(passes, *mid);
    runOrThrow(module.getContext(), [&] { return mlir::verify(*mid); });
  });

  // Programs may have tables in common, so theirs only count against a plan that is in doubt.
  if (bytes > capacity && bytes + programs.laterTableBytes > mostBytes)
    return unlowered(plan);

  OwningOpRef lowered = mid->clone();
  observer.findings = {.plan = planFileOf(plan),
                       .mesh = strategy.mesh,
                       .estimatedCycles = int64_t(cyclesOnMesh(plan, strategy.mesh))};
  for (const Stage &stage : stages())
    if (stage.level > Level::Mid)
      observer.stage(stage.name.str(), [&] {
        OpPassManager passes(ModuleOp::getOperationName());
        stage.addPasses(passes, lowerer.options);
        lowerer.run(passes, *lowered);
      });
  observer.findings.image = exchange::takeImage(*lowered);
  int64_t cycles =
      observer.findings.memory.fits ? cyclesOf(observer.findings.image->executable) : 0;
  return {std::move(mid), std::exchange(observer.findings, {}), cycles};
}

Attempt Fitter::unlowered(const Plan &plan) {
  const planner::Problem &problem = graphs[0].problem;
  const Target &target = problem.target;
  const planner::Estimate &estimate = plan.estimate;
  Findings findings{.plan = planFileOf(plan)};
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
