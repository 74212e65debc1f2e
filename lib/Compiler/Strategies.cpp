// Which strategies are tried, and in which order.

#include "Strategies.h"

#include "Contest.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Layout/Cut.h"
#include "tilec/Support/Log.h"
#include <numeric>

using namespace mlir;

namespace tilec {
namespace {

using Forecast = std::optional<Fitter::Forecast>;

/// A longer repeat runs over steps, all of which need the same weights.
constexpr int64_t mostTurns = 1024;
/// With this many microbatches for each stage, a pipeline idles for under a fifth of its time.
constexpr int64_t microbatchesPerStage = 4;
/// More than this many halvings of a batch are left to the loops over pieces.
constexpr int mostHalvings = 4;
/// Below this many cycles fixed costs rule, and less work is not always quicker.
constexpr double fewCycles = 300'000;
/// If two chips are this much slower than one, more are no quicker.
constexpr double hopelessSlowdown = 1.15;
/// Each try at fitting by loops, as the shares of the free memory that a piece and that all live
/// values may take. An op needs several times its largest value, for replicas and stages.
constexpr std::pair<double, double> shares[] = {{1. / 4, 1. / 2},   {1. / 12, 5. / 8},
                                                {1. / 12, 1. / 3},  {1. / 28, 1. / 7},
                                                {1. / 80, 1. / 20}, {1. / 320, 1. / 80}};

/// Whether `deal-layers` could cut the programs.
bool canTakeTurns(ModuleOp module) {
  auto isObstacle = [](Operation *op) {
    auto expression = dyn_cast<graph::ExpressionOp>(op);
    bool isPlain =
        op->getNumResults() == op->getNumOperands() && !isa<graph::RepeatOp>(op->getParentOp());
    return isa<graph::SliceOp>(op) || (expression && expression.getState()) ||
           (isa<graph::RepeatOp>(op) &&
            (!isPlain || int64_t(cast<graph::RepeatOp>(op).getCount()) > mostTurns));
  };
  return !module.getBody()
              ->walk([&](Operation *op) {
                return isObstacle(op) ? WalkResult::interrupt() : WalkResult::advance();
              })
              .wasInterrupted();
}

bool fits(const Forecast &forecast) { return forecast && forecast->mayFit; }

class Strategist {
public:
  Strategist(const Lowerer &lowerer, ModuleOp graph, const PlanFile &given)
      : graph(graph), given(given), machine(targetOf(graph)),
        mayUseHost(lowerer.options.compile.mayStream), contest(lowerer, graph), asked(given.mesh) {
    if (programsOf(graph).empty())
      fail("the file has no program");
    for (auto expression : graph.getOps<graph::ExpressionOp>())
      (expression.getState() ? stateBytes : weightBytes) += bytesOf(typeOf(expression.getValue()));
    graph.walk([&](Operation *op) { hasPins |= graph::planEntryOf(op).pin != Pin{}; });
    for (func::FuncOp function : programsOf(graph))
      batches.push_back(stateBytes ? 1 : graph::batchOf(function));
    if (asked && asked->chips() > machine.chips)
      fail("its mesh needs {} chips, and the machine has {}", asked->chips(), machine.chips);
    if (asked && asked->stages > 1 && !asked->isPipeline() && (asked->parts > 1 || !mayTakeTurns))
      fail("its stages have one microbatch, and so take turns, which needs one chip for each, and "
           "a model without state or nested loops");
  }

  Attempt run() {
    Strategy plain{asked.value_or(Mesh{.parts = machine.chips}), given.economy.value_or(Economy{})};
    if (!mayUseHost)
      plain.economy.liveBytes = 0;
    if (followPlan(plain))
      return contest.finish(plain);
    bool isStuck = tryResident(plain);
    if (contest.settle() || isStuck)
      return contest.finish(plain);

    plain.streams = mayUseHost && weightBytes;
    bool streamsOnce = plain.streams && tryStreaming(plain);
    // Without loops a model may have had to stream weights for which there is room.
    if (!given.economy && (!streamsOnce || !contest.settle() || holdsWeights(plain.mesh)))
      tryLoops(plain, /*nearlyFits=*/streamsOnce && !holdsWeights(plain.mesh));
    return contest.finish(plain);
  }

private:
  int64_t memoryOf(const Mesh &mesh) const {
    int64_t reserved = machine.runtimeBytes + 2 * machine.baseCodeBytes;
    return mesh.stages * mesh.parts * machine.tiles *
           std::max<int64_t>(machine.memoryLimit - machine.memoryBase - reserved, 1024);
  }

  bool holdsWeights(const Mesh &mesh) const { return 4 * weightBytes < 3 * memoryOf(mesh); }

  /// Whether what the plan file says of the whole model gives a plan that fits.
  bool followPlan(Strategy strategy) {
    bool inTurns =
        !asked && given.chipsTakeTurns == true && machine.chips > 1 && weightBytes && mayTakeTurns;
    if (inTurns)
      strategy.mesh = {.stages = machine.chips};
    strategy.streams = given.policy && given.policy->residentBytes >= 0;
    if (strategy.streams && !mayUseHost)
      return false;
    if (given.policy ? contest.replay(strategy, *given.policy)
                     : inTurns && contest.enter(strategy, /*essential=*/true) && contest.settle())
      return true;
    if (!asked && given.chipsTakeTurns == true && machine.chips > 1 && weightBytes)
      logWarning("the model does not fit with the chips taking turns, so operations may span them");
    return false;
  }

  /// The fewest replicas, on at most `room` chips' worth, that leave each the least of the batch.
  int64_t replicasFor(int64_t room) const {
    int64_t most = std::min(room, std::ranges::min(batches));
    return ceilDiv(batches[0], ceilDiv(batches[0], most));
  }

  /// The numbers of microbatches that divide every program's share of its batch.
  Shape microbatchesFor(const Mesh &mesh) const {
    int64_t common = 0;
    for (int64_t batch : batches)
      common = std::gcd(common, ceilDiv(batch, mesh.replicas));
    return divisorsOf(common);
  }

  Forecast enterWithMicrobatches(const Strategy &strategy, bool essential) {
    return enterMicrobatches(strategy, contest.enter(strategy, essential));
  }

  /// Goes on to smaller microbatches while memory is short, and they help.
  Forecast enterMicrobatches(Strategy strategy, Forecast best) {
    Forecast latest = best;
    Shape counts = microbatchesFor(strategy.mesh);
    for (int round = 0; round < mostHalvings && !asked && !hasPins; ++round) {
      auto more = llvm::lower_bound(counts, 2 * strategy.mesh.microbatches);
      // Each microbatch has the weights streamed again, which no room repays.
      bool isRoomy = fits(latest) && (!latest->isCramped || strategy.streams);
      if (!latest || isRoomy || latest->hasMuchCode || more == counts.end())
        break;
      strategy.mesh.microbatches = *more;
      latest = contest.enter(strategy);
      if (fits(best) && (!fits(latest) || latest->cycles >= best->cycles))
        break;
      best = latest ? latest : best;
    }
    return best;
  }

  /// 1, 2, 4, …, and all.
  Shape chipCounts() const {
    Shape counts;
    for (int64_t count = 1; count < machine.chips; count *= 2)
      counts.push_back(count);
    counts.push_back(machine.chips);
    return counts;
  }

  /// Returns whether a pipeline keeps most of the chips busy.
  bool tryStages(const Economy &economy) {
    bool isBusy = false;
    for (Shape all = chipCounts(); int64_t stages : llvm::drop_begin(all)) {
      Mesh mesh{replicasFor(machine.chips / stages), stages};
      Shape counts = microbatchesFor(mesh);
      mesh.microbatches =
          *std::min(llvm::lower_bound(counts, microbatchesPerStage * stages), counts.end() - 1);
      if (mesh.isPipeline() && fits(contest.enter({mesh, economy})) && contest.settle()) {
        isBusy |= mesh.microbatches >= stages && 2 * mesh.chips() > machine.chips;
        continue;
      }
      mesh.microbatches = 1;
      if (mayTakeTurns)
        contest.enter({mesh, economy});
    }
    return isBusy;
  }

  /// Returns whether code is what crowds the model, which neither streaming nor pieces would help.
  bool tryResident(const Strategy &plain) {
    if (asked || hasPins || machine.chips == 1) {
      // Grids are pinned for one chip or for all.
      if (!asked && machine.chips > 1 && weightBytes && mayTakeTurns &&
          given.chipsTakeTurns.value_or(true))
        contest.enter({{.stages = machine.chips}, plain.economy});
      Forecast forecast = enterWithMicrobatches(plain, /*essential=*/true);
      return forecast && forecast->hasMuchCode;
    }

    Forecast previous;
    for (int64_t parts : chipCounts()) {
      Mesh mesh{replicasFor(machine.chips / parts), 1, parts};
      Forecast forecast = enterWithMicrobatches({mesh, plain.economy}, mesh == plain.mesh);
      bool isRoomy = fits(forecast) && !forecast->isCramped;
      if (parts == 1 && mesh.replicas > 1 && contest.bestForecast < fewCycles)
        contest.enter({{}, plain.economy});
      // A pipeline sends one value a stage over the links, and a spread op sends several.
      if (parts == 1 && !isRoomy && weightBytes && given.chipsTakeTurns.value_or(true) &&
          tryStages(plain.economy))
        break;
      // Replicas cost nothing, and no way of spreading an operation is that cheap.
      if (isRoomy && mesh.replicas > 1 && 2 * mesh.chips() > machine.chips)
        break;
      if (fits(previous) && !previous->isCramped &&
          (!fits(forecast) || forecast->cycles > hopelessSlowdown * previous->cycles))
        break;
      previous = forecast;
    }
    return false;
  }

  /// Returns whether a plan is in sight that sends each weight only once.
  bool tryStreaming(const Strategy &plain) {
    Forecast forecast = contest.enter(plain, /*essential=*/true);
    enterMicrobatches(plain, forecast);
    if (!asked && !hasPins && machine.chips > 1)
      enterWithMicrobatches({{.replicas = replicasFor(machine.chips)}, plain.economy, true}, false);

    // Whole weights leave some room unused, which the weights of a few layers can fill.
    graph::RepeatOp layers = graph::layersOf(programsOf(graph)[0]);
    if (!fits(forecast) || !layers || given.economy || hasPins)
      return fits(forecast);
    constexpr int64_t leastShareSaved = 50;
    int64_t tiles = plain.mesh.parts * machine.tiles, layerBytes = graph::layerBytesOf(layers);
    int64_t capacity = machine.memoryLimit - machine.memoryBase;
    int64_t room = (capacity - forecast->bytes + forecast->residentBytes) * tiles;
    int64_t others = weightBytes - layerBytes * int64_t(layers.getCount());
    Strategy split = plain;
    split.economy.residentLayers = (room - (2 * others < room ? others : 0)) * 15 / 16 / layerBytes;
    // A second loop has its own code and tables.
    constexpr int64_t layersForEach = 16;
    if (split.economy.residentLayers * layersForEach > int64_t(layers.getCount()) &&
        (capacity - forecast->bytes) * tiles >
            (weightBytes - forecast->residentBytes * tiles) / leastShareSaved)
      contest.enter(split);
    return true;
  }

  /// If what the layers pass on would be spilled, streaming them more often may cost less.
  int64_t microbatchesAgainstSpills(const Mesh &mesh) const {
    constexpr int64_t passesOfASpill = 4, shareOfRoom = 5;
    graph::RepeatOp layers = graph::layersOf(programsOf(graph)[0]);
    int64_t carried = 0;
    for (Value value : layers ? ValueRange(layers.getInputs()) : ValueRange())
      carried += bytesOf(typeOf(value)) / mesh.replicas;
    if (2 * carried > memoryOf(mesh))
      for (int64_t count : microbatchesFor(mesh))
        if (carried / count <= memoryOf(mesh) / shareOfRoom &&
            (count - 1) * graph::layerBytesOf(layers) < passesOfASpill * carried)
          return count;
    return 1;
  }

  /// The largest pieces cut only the few largest values, which helps a model that nearly fits.
  void tryLoops(Strategy strategy, bool nearlyFits) {
    if (strategy.mesh.stages > 1 && !strategy.mesh.isPipeline())
      return;
    bool isResident = holdsWeights(strategy.mesh) || !strategy.streams;
    int64_t room = memoryOf(strategy.mesh) - (isResident ? weightBytes : 0);
    for (bool streams : {false, true}) {
      if (room <= 0 ||
          (streams ? !mayUseHost || !weightBytes || (isResident && contest.settle()) : !isResident))
        continue;
      strategy.streams = streams;
      room = streams ? memoryOf(strategy.mesh) : room;
      if (streams && !asked)
        strategy.mesh.microbatches = microbatchesAgainstSpills(strategy.mesh);
      Forecast best;
      for (auto [pieces, lives] : llvm::drop_begin(shares, nearlyFits ? 0 : 1)) {
        strategy.economy = {std::max<int64_t>(int64_t(double(room) * pieces), 1),
                            mayUseHost ? int64_t(double(room) * lives) : 0};
        Forecast forecast = contest.enter(strategy);
        if (!fits(forecast))
          continue;
        // Smaller pieces would have streamed weights sent round the chips more often.
        bool isLast = !forecast->isCramped || (streams && machine.chips > 1) ||
                      (best && forecast->cycles >= best->cycles);
        if (isLast && contest.settle())
          break;
        best = forecast;
      }
    }
  }

  ModuleOp graph;
  const PlanFile &given;
  const Target machine;
  bool mayUseHost, mayTakeTurns = !given.economy && canTakeTurns(graph), hasPins = false;
  int64_t weightBytes = 0, stateBytes = 0;
  Shape batches;
  Contest contest;
  std::optional<Mesh> asked;
};

} // namespace

Attempt planToFit(const Lowerer &lowerer, ModuleOp graph, const PlanFile &given) {
  return Strategist(lowerer, graph, given).run();
}

} // namespace tilec
