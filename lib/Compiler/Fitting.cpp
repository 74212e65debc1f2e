#include "Job.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Dialect/Mid/Transforms.h"
#include "tilec/Planner/Planner.h"
#include "tilec/Planner/Weights.h"
#include "tilec/Schedule/Link.h"
#include "tilec/Support/Log.h"

using namespace mlir;

namespace tilec {

namespace {

using planner::Node;
using planner::Plan;

constexpr int mostAttempts = 5;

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

/// The module's target and constant expressions.
Module withoutPrograms(ModuleOp module) {
  Module copy = ModuleOp::create(module.getLoc());
  (*copy)->setDiscardableAttrs(module->getDiscardableAttrDictionary());
  for (auto expression : module.getOps<graph::ExpressionOp>())
    copy->push_back(expression->clone());
  return copy;
}

enum class Strategy : uint8_t {
  /// Each operation may use every chip, and all weights are resident.
  Resident,
  /// The same, but the host sends some of the weights on each run.
  Streamed,
  /// Each operation has one chip, which holds its weights.
  InTurns,
};

/// The attempts at one module, under one strategy.
class Fitter {
public:
  Fitter(Job &job, ModuleOp module, Strategy strategy)
      : job(job), module(module), streams(strategy == Strategy::Streamed) {
    SmallVector<func::FuncOp> functions = programsOf(module);
    if (functions.empty())
      fail("the file has no program");
    for (func::FuncOp function : functions) {
      planner::Problem &problem = graphs.emplace_back(describeProblem(function, streams)).problem;
      problem.sharesWeights = functions.size() > 1;
      if (strategy == Strategy::InTurns)
        problem.chipsInTurn = std::exchange(problem.target.chips, 1);
    }
    planner.emplace(graphs[0].problem);
  }

  bool needsStreaming() const { return planner->needsStreaming(); }

  /// With `lastResort`, even a plan that is sure to overflow is lowered, so that it can be
  /// explained.
  Lowered run(std::optional<planner::Policy> saved, bool lastResort) {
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
      Plan plan;
      job.stage("plan", [&] {
        plan = withRunnersUp(saved ? planner->solve(*saved)
                                   : planner->fit(streams, reserve, tableReserve));
      });
      Lowered lowered = realise(plan);
      const MemoryUse &memory = lowered.memory;
      int64_t estimate = planner->bytesOf(plan);
      bool isLast = attempt == mostAttempts || (!saved && estimate > capacity - reserve);
      if (memory.fits || (isLast && (!lastResort || memory.shortfall <= leastShortfall)))
        return lowered;
      if (isLast)
        break;

      if (!job.isTrial)
        logInfo(fmt::format("the plan is {} bytes short; planning again",
                            withCommas(memory.shortfall)));
      if (memory.regionOverflow)
        tableReserve =
            memory.regionOverflow + std::max(tableReserve, target.region1Base - target.memoryBase -
                                                               planner->reservedBytesOf(plan));
      else if (!saved)
        reserve = capacity - estimate + memory.shortfall + (int64_t{512} << (2 * attempt));
      saved.reset();
      if (memory.shortfall < leastShortfall) {
        leastShortfall = memory.shortfall;
        best = std::move(plan);
      }
    }
    return realise(*best);
  }

private:
  /// A package holds each operation's runners-up, and a pin leaves none. So that a saved plan gives
  /// the same bytes, they are those of the free search if it makes the same choices, or else none.
  Plan withRunnersUp(Plan pinned) const {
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
  Lowered lower(const Plan &plan) {
    Module mid = withoutPrograms(module);
    job.stage("mid", [&] {
      planner::check(graphs[0].problem, plan);
      buildMid(graphs[0], plan, *mid);
      for (GraphProblem &smaller : llvm::drop_begin(graphs)) {
        planner::shareWeights(graphs[0].problem, plan, smaller.problem);
        buildMid(smaller, planner::Planner(smaller.problem).solve(plan.policy), *mid);
      }
      if (graphs[0].problem.chipsInTurn > 1)
        mid::dealLayers(*mid);
    });
    if (!job.isTrial)
      logInfo(fmt::format("{} operations; {} candidates tried, {} cache hits",
                          withCommas(std::ssize(plan.nodes)), withCommas(plan.candidatesTried),
                          withCommas(plan.cacheHits)));
    Lowered lowered = lowerToAddresses(job, std::move(mid));
    lowered.plan = planFileOf(graphs[0], plan);
    return lowered;
  }

  Lowered unlowered(const Plan &plan) const {
    const planner::Problem &problem = graphs[0].problem;
    const Target &target = problem.target;
    const planner::Estimate &estimate = plan.estimate;
    Lowered lowered{.plan = planFileOf(graphs[0], plan)};
    MemoryUse &memory = lowered.memory;
    memory = {.fits = false,
              .capacity = target.memoryLimit - target.memoryBase,
              .runtimeBytes = target.runtimeBytes,
              .codeBytes = codeBytes(target, estimate.calls),
              .tableBytes = tableBytes(target, estimate.tableEntries),
              .residentBytes = estimate.residentBytes,
              .arenaBytes = estimate.transientBytes,
              .totalResidentBytes = estimate.residentBytes * target.totalTiles()};
    memory.peakTileBytes =
        planner->reservedBytesOf(plan) + estimate.residentBytes + estimate.transientBytes;
    memory.shortfall = memory.peakTileBytes - memory.capacity;

    const Node &node = problem.nodes[estimate.peakNode];
    Operation *op = graphs[0].ops[estimate.peakNode];
    lowered.crowdedOperation = {.name = graph::nameOf(op).str(), .location = placeOf(op->getLoc())};
    auto note = [&](size_t value, StringRef role) {
      const auto &[type, shape] = problem.values[value].type;
      lowered.crowd.push_back(
          {.name = fmt::format("its {} {}", role.str(), typeText(shape, type)),
           .bytes = ceilDiv(product(shape) * sizeOf(type), target.totalTiles())});
    };
    for (const planner::Use &use : node.operands)
      note(use.value, "operand");
    for (size_t result : node.results)
      note(result, "result");
    std::ranges::stable_sort(lowered.crowd, std::greater(), &Buffer::bytes);
    return lowered;
  }

  Job &job;
  ModuleOp module;
  bool streams;
  std::deque<GraphProblem> graphs;
  std::optional<planner::Planner> planner;
};

/// Nothing, if that does not fit.
std::optional<Lowered> planInTurns(Job &job, ModuleOp graph) {
  Fitter fitter(job, graph, Strategy::InTurns);
  if (fitter.needsStreaming())
    return std::nullopt;
  try {
    Lowered lowered = fitter.run(job.plan.policy, /*lastResort=*/false);
    return lowered.memory.fits ? std::optional(std::move(lowered)) : std::nullopt;
  } catch (const Error &) {
    // A plan entry may ask for more than one chip's tiles.
    if (job.plan.entries.empty() || job.plan.chipsTakeTurns == true)
      throw;
    return std::nullopt;
  }
}

int64_t cyclesOf(const Lowered &lowered) {
  const Executable &executable = lowered.image->executable;
  int64_t cycles = 0;
  for (const Program &program : executable.programs)
    cycles += cyclesOnceLinked(executable, program);
  return cycles;
}

} // namespace

Lowered planToFit(Job &job, ModuleOp graph) {
  bool hasWeights = !graph.getOps<graph::ExpressionOp>().empty();
  // A saved plan that does not mention turns was found without them.
  std::optional<planner::Policy> saved = job.plan.policy;
  std::optional<Lowered> best;
  if (targetOf(graph).chips > 1 && hasWeights && job.plan.chipsTakeTurns.value_or(!saved)) {
    best = planInTurns(job, graph);
    if (best && (job.plan.chipsTakeTurns == true || job.isTrial))
      return std::move(*best);
    if (job.plan.chipsTakeTurns == true && !job.isTrial)
      logWarning("the model does not fit with the chips taking turns, so operations may span them");
    saved.reset();
  }

  bool mayStream = job.options.mayStream && hasWeights;
  bool savedStreams = saved && saved->residentBytes >= 0;
  if (Fitter fitter(job, graph, Strategy::Resident);
      !mayStream || (!savedStreams && !fitter.needsStreaming())) {
    bool isLastHope = !best && !mayStream;
    Lowered resident = fitter.run(savedStreams ? std::nullopt : saved, isLastHope && !job.isTrial);
    if (isLastHope || (resident.memory.fits && (!best || cyclesOf(resident) <= cyclesOf(*best))))
      return resident;
  }
  if (best)
    return std::move(*best);
  return Fitter(job, graph, Strategy::Streamed)
      .run(savedStreams ? saved : std::nullopt, /*lastResort=*/!job.isTrial);
}

} // namespace tilec
