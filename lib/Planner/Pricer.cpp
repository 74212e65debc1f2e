#include "Pricer.h"

#include "tilec/Ops/LocalProgram.h"
#include "tilec/Planner/Weights.h"
#include "tilec/Target/Timing.h"

#include <algorithm>

namespace tilec::planner {

namespace {

/// Cycles for each byte over the budget: so many that only a plan with no way out pays them.
constexpr double overflowPrice = 1e6;
constexpr int64_t phaseCycles = timing::exchange(0);
/// Short moves in one phase wait for their first words together.
constexpr int64_t shortMove = 200, sharedLatency = 50;
constexpr int64_t bytesPerCall = 64, bytesPerEnd = tableEntryBytes(1) - tableEntryBytes(0);

/// What `hoist-moves` will make of the route of a value that a loop does not change.
void hoist(PricedRoute &way, const Layout &operand, int64_t sourceBytes, int64_t iterations) {
  if (!isHoistable(operand) && !operand.serial)
    return;
  int64_t eachTime = operand.serial ? way.chunkCycles : 0;
  way.cycles = eachTime + (way.cycles - eachTime) / iterations;
  way.earlyPhase = false;
  way.servedIterations = iterations;
  way.latePhase = operand.serial;
  if (!operand.serial)
    return;
  // The stage takes the place of its source.
  way.stageBytes = std::max<int64_t>(0, way.stageBytes - sourceBytes);
  way.landingBytes = 0;
}

} // namespace

bool Pricer::isTransient(size_t value) const {
  return value >= problem.values.size() || problem.values[value].kind < Value::Kind::Constant;
}

bool Pricer::diesAt(const Step &step, size_t value) const {
  return value >= problem.values.size() || lastUse[value] <= step.node;
}

// The host reads an output's padding too. That is no part of `cycles`, so a little of it is free.
int64_t Pricer::outputPaddingCycles(const Step &step, const Candidate &candidate) const {
  constexpr int64_t freeFactor = 2, freeCycles = 20'000;
  if (step.kind != Node::Kind::Compute || candidate.partials)
    return 0;
  int64_t cycles = 0;
  for (size_t i = 0; i < candidate.results.size(); ++i)
    if (size_t value = step.results[i];
        value < problem.values.size() && problem.values[value].isOutput) {
      const auto &[type, shape] = problem.values[value].type;
      int64_t dense = timing::host(problem.target, product(shape) * sizeOf(type), 0);
      cycles += std::max<int64_t>(0, router.hostCycles(candidate.results[i]) - freeFactor * dense -
                                         freeCycles);
    }
  return cycles;
}

int64_t Pricer::transientBytes(size_t value, LayoutId layout) const {
  return isTransient(value)
             ? router.bytes(layout) * (value < lastUse.size() ? problem.values[value].layers : 1)
             : 0;
}

int64_t Pricer::liveBytes(const State &state) const {
  int64_t bytes = state.finishedBytes;
  for (auto [value, layout] : state.live)
    bytes += transientBytes(value, layout);
  return bytes;
}

void Pricer::retire(State &state, const std::function<bool(size_t)> &isFinished) const {
  std::erase_if(state.live, [&](const std::pair<size_t, LayoutId> &entry) {
    bool goes = isFinished(entry.first);
    state.finishedBytes += goes ? transientBytes(entry.first, entry.second) : 0;
    return goes;
  });
}

double Pricer::lowerBound(const Step &step, const Candidate &candidate) const {
  // An operand with replicas takes at least a paired multicast, at 8 bytes a cycle.
  int64_t cycles = candidate.cycles;
  for (size_t i = 0; i < candidate.operands.size(); ++i) {
    const Layout &layout = router[candidate.operands[i]];
    if (step.needs[i].from == Need::From::Value && !layout.replicas.empty())
      cycles += router.bytes(candidate.operands[i]) / 8;
  }
  return double(cycles * step.iterations);
}

bool Pricer::needsCopy(const Step &step, size_t operand, const PricedRoute &way) const {
  const Need &need = step.needs[operand];
  // A value that a loop passes on twice can share the memory of only one of the two.
  if (step.kind == Node::Kind::Carry || step.kind == Node::Kind::Stack)
    return !way.operandBytes && problem.nodes[step.node].loop >= 0 && !diesAt(step, need.value) &&
           isTransient(need.value);
  if (step.kind != Node::Kind::Compute || way.operandBytes || !isTransient(step.results[0]) ||
      aliasingOf(step.catalogue->signature.task, operand) != Aliasing::Must)
    return false;
  return need.from != Need::From::Value || !diesAt(step, need.value) || !isTransient(need.value);
}

void Pricer::addWeightRoutes(const Need &need, LayoutId to) {
  const Layout &layout = router[to];
  if (need.home != noLayout) {
    router.addMoves(router.internView(IndexMap::identity(layout.shape()), {}), need.home, to,
                    options);
    for (PricedRoute &way : options)
      way.kind = Route::Kind::Shared;
    return;
  }
  bool streamed = need.from == Need::From::Stream;
  PricedRoute &spread = options.emplace_back(
      router.spread(to, need.amount, policy.weightsPerChip && !streamed, streamed));
  if (need.servedIterations > 1) {
    spread.kind = Route::Kind::Held;
    spread.cycles -= spread.hostCycles - spread.hostCycles / need.servedIterations;
    spread.stageBytes = 0;
  }
  if (!streamed && !layout.serial &&
      (layout.replicas.empty() || !problem.sharesWeights || !isLarge(layout)))
    options.push_back(router.pinned(to, need.amount));
}

PricedRoute Pricer::choose(const Step &step, const State &state, const Candidate &candidate,
                           size_t operand, bool hasPhase, int64_t room) {
  const Need &need = step.needs[operand];
  if (step.kind != Node::Kind::Compute) {
    // Several layers move at once into a slice, or into state.
    const Shape &shape = problem.nodes[step.node].task.results[0].shape;
    LayoutId to = candidate.results[0];
    if (step.kind == Node::Kind::Slice)
      to = router.stacked(to, step.layers);
    else if (shape.size() > router[to].axes.size())
      to = router.stacked(to, shape[0]);
    return router.direct(need.view, state.layoutOf(need.value), to);
  }

  LayoutId to = candidate.operands[operand];
  options.clear();
  if (need.freeLayers) {
    // What updates a value in place works wherever that lies.
    bool updates = aliasingOf(step.catalogue->signature.task, operand) == Aliasing::Must;
    router.addResidences(to, updates ? 0 : need.freeLayers, options);
  } else if (need.from == Need::From::Value) {
    router.addMoves(need.view, state.layoutOf(need.value), to, options);
    for (PricedRoute &way : options)
      if (need.servedIterations > 1)
        hoist(way, router[to], router.bytes(state.layoutOf(need.value)), need.servedIterations);
  } else if (need.from == Need::From::Host) {
    // An input is live from the start, where earlier steps have left it only an even share. Much
    // more than that would also slow the host.
    constexpr int64_t slack = 8192, mostPadding = 4;
    int64_t spare = policy.transientBytes - state.estimate.transientBytes;
    int64_t share = need.amount;
    router.addHostDeliveries(to, std::clamp(share + spare, 2 * share, mostPadding * share) + slack,
                             options);
  } else {
    addWeightRoutes(need, to);
  }
  for (PricedRoute &way : options)
    way.cycles -= router[to].serial ? int64_t((1 - candidate.share) * double(way.chunkCycles)) : 0;
  return std::ranges::min(options, {}, [&](const PricedRoute &way) {
    int64_t cycles = way.cycles + phaseCycles * (way.earlyPhase + (way.latePhase && !hasPhase));
    int64_t excess = std::max<int64_t>(0, way.stageBytes + way.landingBytes - room);
    return double(step.iterations) * (double(cycles) + double(excess) * overflowPrice) +
           double(way.residentBytes) * policy.residentPrice +
           double(bytesPerEnd * way.ends + bytesPerCall * way.calls) * policy.tablePrice;
  });
}

/// Three moments: the move to the stages, the move from them, and the kernels.
int64_t Pricer::peakOf(const Step &step, const State &state, const Candidate &candidate,
                       const std::vector<PricedRoute> &ways) const {
  int64_t live = liveBytes(state) + step.waitingBytes, results = 0;
  for (LayoutId result : candidate.results)
    results += isTransient(step.results[0]) ? router.bytes(result) * step.layers : 0;
  if (step.kind == Node::Kind::Source)
    return live + results;

  int64_t stages = 0, landing = 0, operands = 0, kept = 0, reused = 0;
  for (const PricedRoute &way : ways)
    landing += way.landingBytes;
  if (step.kind != Node::Kind::Compute) {
    bool staysPut = ways.size() == 1 && !ways[0].operandBytes && step.kind != Node::Kind::Stack;
    return live + landing + (step.kind == Node::Kind::Carry || staysPut ? 0 : results);
  }

  int64_t freedEarly = 0, freed = 0;
  for (size_t i = 0; i < ways.size(); ++i) {
    const Need &need = step.needs[i];
    stages += ways[i].stageBytes;
    operands += ways[i].operandBytes;
    kept += router[candidate.operands[i]].serial ? ways[i].stageBytes + ways[i].landingBytes : 0;
    bool dies =
        need.from == Need::From::Value && diesAt(step, need.value) && isTransient(need.value);
    if (candidate.operands[i] == candidate.results[0] && (dies || ways[i].operandBytes) &&
        aliasingOf(step.catalogue->signature.task, i) != Aliasing::Never)
      reused = std::min(results, router.bytes(candidate.results[0]));

    bool first = true, allMoved = true, allStaged = true;
    for (size_t j = 0; dies && j < ways.size(); ++j)
      if (step.needs[j].from == Need::From::Value && step.needs[j].value == need.value) {
        first &= j >= i;
        allMoved &= ways[j].operandBytes > 0;
        allStaged &= ways[j].stage != noLayout;
      }
    int64_t bytes = dies && first ? router.bytes(state.layoutOf(need.value)) : 0;
    freed += allMoved ? bytes : 0;
    freedEarly += allStaged ? bytes : 0;
  }
  return std::max({live + stages + landing, live - freedEarly + stages + landing + operands,
                   live - freed + kept + operands + results - reused + candidate.scratchBytes});
}

Pricer::Quote Pricer::quote(const Step &step, const State &state, const Candidate &candidate) {
  int64_t room = policy.transientBytes - liveBytes(state) - step.waitingBytes;
  for (LayoutId operand : candidate.operands)
    room -= router[operand].replicas.empty() ? 0 : router.bytes(operand);
  // The stages of chunks last while the kernels run, and share what those leave.
  if (candidate.choice.chunks > 1) {
    int64_t stages = 0;
    for (size_t i = 0; i < step.needs.size(); ++i)
      stages += router[candidate.operands[i]].serial && step.needs[i].from == Need::From::Value;
    room -= candidate.scratchBytes + router.bytes(candidate.results[0]);
    room /= std::max<int64_t>(1, stages);
  }

  Quote quote{.cycles = candidate.cycles, .calls = candidate.calls};
  quote.ways.reserve(step.needs.size());
  bool early = false, late = false;
  for (size_t i = 0; i < step.needs.size(); ++i) {
    const PricedRoute &way = quote.ways.emplace_back(
        choose(step, state, candidate, i, late, std::max<int64_t>(room, 0)));
    if (late && way.latePhase && way.cycles < shortMove)
      quote.cycles -= std::min(way.cycles, sharedLatency);
    early |= way.earlyPhase;
    late |= way.latePhase;
    quote.cycles += way.cycles;
    quote.calls += way.calls;
    quote.tableEntries += bytesPerEnd * way.ends;
    quote.residentBytes += way.residentBytes;
    if (needsCopy(step, i, way))
      quote.cycles += timing::copy(router.bytes(candidate.results[0]));
  }
  quote.cycles +=
      phaseCycles * (early + late * int64_t(candidate.share * double(candidate.choice.chunks)));
  if (step.kind == Node::Kind::Load || step.kind == Node::Kind::Store)
    quote.cycles += router.hostCycles(candidate.results[0]);
  quote.calls += early + late;
  if (step.kind == Node::Kind::Source && !isTransient(step.results[0]) &&
      !problem.nodes[step.node].within)
    quote.residentBytes = router.pinned(candidate.results[0], step.layers).residentBytes;

  quote.peakBytes = peakOf(step, state, candidate, quote.ways);
  auto overflow = double(std::max<int64_t>(0, quote.peakBytes - policy.transientBytes));
  quote.score = double(step.iterations) * (double(quote.cycles) + overflow * overflowPrice) +
                double(outputPaddingCycles(step, candidate)) +
                double(quote.residentBytes) * policy.residentPrice +
                double(quote.tableEntries + bytesPerCall * quote.calls) * policy.tablePrice;
  return quote;
}

State Pricer::apply(const Step &step, const State &state, const Candidate &candidate,
                    Quote quote) const {
  State next{.score = state.score + quote.score,
             .estimate = state.estimate,
             .finishedBytes = state.finishedBytes};
  Estimate &estimate = next.estimate;
  estimate.cycles += double(quote.cycles * step.iterations);
  estimate.peakNode = quote.peakBytes > estimate.transientBytes ? step.node : estimate.peakNode;
  estimate.transientBytes = std::max(estimate.transientBytes, quote.peakBytes);
  estimate.residentBytes += quote.residentBytes;
  estimate.tableEntries += quote.tableEntries;
  estimate.calls += quote.calls;

  for (auto entry : state.live)
    if (!diesAt(step, entry.first))
      next.live.push_back(entry);
  const std::vector<size_t> &results = candidate.partials ? step.partialResults : step.results;
  bool defines = step.kind != Node::Kind::Carry && step.kind != Node::Kind::Store;
  for (size_t i = 0; defines && i < candidate.results.size(); ++i)
    next.live.emplace_back(results[i], step.kind == Node::Kind::Stack
                                           ? router.stacked(candidate.results[i], step.layers)
                                           : candidate.results[i]);

  next.last = std::make_shared<Decision>(
      state.last, step.node, step.catalogue, &candidate, std::move(quote.ways), quote.cycles,
      std::max<int64_t>(0, quote.peakBytes - policy.transientBytes), nullptr, step.isFinisher);
  return next;
}

} // namespace tilec::planner
