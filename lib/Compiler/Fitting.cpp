#include "Job.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Planner/Planner.h"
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

/// The attempts at one module, with its weights either resident or streamed.
class Fitter {
public:
  Fitter(Job &job, ModuleOp module, bool streams) : job(job), module(module), streams(streams) {
    SmallVector<func::FuncOp> functions = programsOf(module);
    if (functions.empty())
      fail("the file has no program");
    for (func::FuncOp function : functions)
      graphs.emplace_back(describeProblem(function, streams)).problem.sharesWeights = functions.size() > 1;
    planner.emplace(graphs[0].problem);
  }

  bool needsStreaming() const { return planner->needsStreaming(); }

  /// With `lastResort`, even a plan that is sure to overflow is lowered, so that it can be explained.
  Lowered run(std::optional<planner::Policy> saved, bool lastResort) {
    const Target &target = graphs[0].problem.target;
    int64_t capacity = target.memoryLimit - target.memoryBase, reserve = 0, tableReserve = 0;
    std::optional<Lowered> best;
    for (int attempt = 0; attempt < mostAttempts; ++attempt) {
      Plan plan;
      job.stage("plan", [&] { plan = saved ? planner->solve(*saved) : planner->fit(streams, reserve, tableReserve); });
      int64_t estimate = planner->bytesOf(plan);
      bool isHopeless = estimate > capacity + capacity / 8;
      Lowered lowered = isHopeless && (!lastResort || estimate > 8 * capacity) ? unlowered(plan) : lower(plan);
      MemoryUse memory = lowered.memory;
      if (!best || memory.shortfall < best->memory.shortfall)
        best = std::move(lowered);
      if (memory.fits || (!saved && (isHopeless || estimate > capacity - reserve)))
        break;
      if (std::exchange(saved, std::nullopt))
        continue;
      if (!job.isTrial)
        logInfo(fmt::format("the plan is {} bytes short; planning again", withCommas(memory.shortfall)));
      if (memory.regionOverflow)
        tableReserve = std::max(tableReserve, target.region1Base - target.memoryBase - planner->reservedBytesOf(plan)) + memory.regionOverflow;
      else
        reserve = capacity - estimate + memory.shortfall + (int64_t{2048} << (2 * attempt));
    }
    return std::move(*best);
  }

private:
  Lowered lower(const Plan &plan) {
    Module mid = withoutPrograms(module);
    job.stage("mid", [&] {
      planner::check(graphs[0].problem, plan);
      buildMid(graphs[0], plan, *mid);
      for (GraphProblem &smaller : llvm::drop_begin(graphs)) {
        planner::shareWeights(graphs[0].problem, plan, smaller.problem);
        buildMid(smaller, planner::Planner(smaller.problem).solve(plan.policy), *mid);
      }
    });
    if (!job.isTrial)
      logInfo(fmt::format("{} operations; {} candidates tried, {} cache hits", withCommas(std::ssize(plan.nodes)),
                          withCommas(plan.candidatesTried), withCommas(plan.cacheHits)));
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
    memory.peakTileBytes = planner->reservedBytesOf(plan) + estimate.residentBytes + estimate.transientBytes;
    memory.shortfall = memory.peakTileBytes - memory.capacity;

    const Node &node = problem.nodes[estimate.peakNode];
    Operation *op = graphs[0].ops[estimate.peakNode];
    lowered.crowdedOperation = {.name = graph::nameOf(op).str(), .location = placeOf(op->getLoc())};
    auto note = [&](size_t value, StringRef role) {
      const auto &[type, shape] = problem.values[value].type;
      lowered.crowd.push_back({.name = fmt::format("its {} {}", role.str(), typeText(shape, type)),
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

} // namespace

Lowered planToFit(Job &job, ModuleOp graph) {
  std::optional<planner::Policy> saved = job.plan.policy;
  bool mayStream = job.options.mayStream && !graph.getOps<graph::ExpressionOp>().empty();
  bool savedStreams = saved && saved->residentBytes >= 0;
  std::optional<Lowered> resident;
  if (Fitter fitter(job, graph, /*streams=*/false); !mayStream || (!savedStreams && !fitter.needsStreaming()))
    resident = fitter.run(savedStreams ? std::nullopt : saved, /*lastResort=*/!mayStream && !job.isTrial);
  if (resident && (resident->memory.fits || !mayStream))
    return std::move(*resident);
  resident.reset();
  return Fitter(job, graph, /*streams=*/true).run(savedStreams ? saved : std::nullopt, /*lastResort=*/!job.isTrial);
}

} // namespace tilec
