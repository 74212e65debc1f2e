#include "Search.h"

#include <algorithm>

namespace tilec::planner {

namespace {

/// Partial plans that go on from each step. Three times as many gave the benchmarks nothing.
constexpr size_t beamWidth = 48;
/// With more different operations than this the search narrows, so that it still ends in seconds.
constexpr double operationsInFull = 160, leastBreadth = 1. / 8;
/// Decisions of each step that the report shows.
constexpr size_t rivalsKept = 5;

int64_t evenBytes(const Shape &shape, ScalarType type, const Target &target) {
  return ceilDiv(checkedMul(product(shape), sizeOf(type)), target.totalTiles());
}

/// The same for a value's layers, each of which starts a word of its own.
int64_t evenBytes(const Value &value, int64_t layers, const Target &target) {
  int64_t bytes = evenBytes(value.type.shape, value.type.element, target);
  return layers > 1 && value.kind != Value::Kind::Constant ? layers * roundUp(bytes, 8)
                                                           : layers * bytes;
}

void sortByScore(std::vector<State> &states) {
  std::ranges::stable_sort(states, {}, &State::score);
}

/// Keeps the best plan for each set of live layouts, and the best few of those.
void prune(std::vector<State> &states, size_t width) {
  sortByScore(states);
  std::vector<State> kept;
  for (State &state : states)
    if (kept.size() < width && !std::ranges::count(kept, state.live, &State::live))
      kept.push_back(std::move(state));
  states = std::move(kept);
}

std::map<int64_t, std::vector<State>> groupByParts(std::vector<State> states) {
  std::map<int64_t, std::vector<State>> groups;
  for (State &state : states)
    groups[state.last->candidate->partials].push_back(std::move(state));
  return groups;
}

void recordRivals(std::vector<State> &states) {
  auto rivals = std::make_shared<std::vector<Decision>>();
  for (size_t i = 0; i < std::min(rivalsKept, states.size()); ++i) {
    const Decision &rival = *states[i].last;
    rivals->push_back(
        {.candidate = rival.candidate, .cycles = rival.cycles, .overflow = rival.overflow});
  }
  for (State &state : states)
    std::const_pointer_cast<Decision>(state.last)->rivals = rivals;
}

} // namespace

Search::Search(const Problem &problem)
    : problem(problem), router(problem.target), hasSource(problem.values.size(), false),
      sharedWeightBytes(problem.foreignBytes) {
  findLastUses();
  for (size_t node = 0; node < problem.nodes.size(); ++node)
    steps.push_back(stepFor(node));
  breadth = std::clamp(operationsInFull / double(catalogues.size() + 1), leastBreadth, 1.0);

  noteWaitingBytes();
  std::ranges::stable_sort(weights, {}, [&](const Weight &weight) {
    return std::pair(problem.nodes[weight.node].isRest, -weight.tileBytes);
  });
}

void Search::noteWaitingBytes() {
  int64_t inputs = 0;
  for (size_t index = steps.size(); index-- > 0;) {
    Step &step = steps[index];
    step.waitingBytes += inputs;
    for (const Need &need : step.needs)
      inputs += need.from == Need::From::Host ? need.amount : 0;
    const Node &node = problem.nodes[index];
    const Value &value = problem.values[step.results[0]];
    int64_t bytes = evenBytes({node.task.results[0], value.kind}, step.layers, problem.target);
    if (node.within)
      continue;
    if (step.kind == Node::Kind::Source)
      (value.kind == Value::Kind::Input ? inputs : sharedWeightBytes) += bytes;
    else if (step.layers > 1 && value.kind != Value::Kind::State)
      for (size_t earlier = problem.loops[node.loop].first; earlier < index; ++earlier)
        steps[earlier].waitingBytes += bytes;
  }
}

void Search::findLastUses() {
  lastUse.assign(problem.values.size(), 0);
  lastWrite = lastUse;
  std::vector<size_t> definition(problem.values.size(), 0);
  for (size_t index = 0; index < problem.nodes.size(); ++index) {
    const Node &node = problem.nodes[index];
    auto use = [&](size_t value) {
      // What a loop reads from outside must outlast every iteration.
      size_t last = index;
      for (int64_t loop = problem.loopRunning(node);
           loop >= 0 && definition[value] < problem.loops[loop].first;
           loop = problem.loops[loop].parent)
        last = problem.loops[loop].last;
      lastUse[value] = std::max(lastUse[value], last);
    };
    for (const Use &operand : node.operands)
      use(operand.value);
    if (node.within)
      use(*node.within);
    for (size_t result : node.results) {
      if (node.kind != Node::Kind::Carry)
        definition[result] = index;
      lastWrite[result] = index;
      hasSource[result] = true;
      use(result);
      if (problem.values[result].layers > 1 && node.loop >= 0)
        lastUse[result] = std::max(lastUse[result], problem.loops[node.loop].last);
    }
  }
  lastRead = lastUse;
  for (size_t value = 0; value < lastUse.size(); ++value)
    if (problem.values[value].isOutput)
      lastUse[value] = problem.nodes.size();
}

Catalogue &Search::catalogueOf(const Signature &signature) {
  auto known = std::ranges::find(catalogues, signature, &Catalogue::signature);
  return known != catalogues.end() ? *known
                                   : catalogues.emplace_back(signature, router, problem.target);
}

Step Search::stepFor(size_t index) {
  const Node &node = problem.nodes[index];
  Step step{.node = index,
            .kind = node.kind,
            .results = node.results,
            .iterations = problem.iterationsOf(node)};
  if (node.kind == Node::Kind::Stack)
    step.layers = problem.loops[node.loop].count;
  else if (node.kind == Node::Kind::Source || node.kind == Node::Kind::Slice)
    step.layers = problem.values[node.results[0]].layers;
  Signature signature{node.task};
  for (const Use &use : node.operands) {
    const Value &value = problem.values[use.value];
    Shape shape = use.view.shape();
    Need need{.value = use.value,
              .view = router.internView(use.view, use.offsets),
              .isIdentity = use.offsets.empty() && use.view.isIdentity(value.type.shape)};
    int64_t bytes = evenBytes(shape, value.type.element, problem.target);
    if (!hasSource[use.value] && value.kind == Value::Kind::Input) {
      need.from = Need::From::Host;
      need.amount = bytes;
    } else if (!hasSource[use.value]) {
      need.from = Need::From::Weight;
      need.amount = value.layers;
      if (use.home)
        need.home = router.intern(*use.home);
      weights.push_back({index, step.needs.size(), bytes * value.layers});
    } else if (node.kind == Node::Kind::Compute && value.layers == 1) {
      for (int64_t loop = node.loop; loop >= 0 && lastWrite[use.value] < problem.loops[loop].first;
           loop = problem.loops[loop].parent)
        need.servedIterations *= problem.loops[loop].count;
    }
    step.needs.push_back(need);
    if (node.kind == Node::Kind::Compute)
      signature.stored.push_back(std::move(shape));
  }
  step.catalogue = &catalogueOf(signature);
  // Attention has the most: its values, maxima and sums.
  constexpr size_t mostPartialResults = 3;
  for (size_t i = 0; i < mostPartialResults; ++i)
    step.partialResults.push_back(problem.values.size() + i);
  return step;
}

int64_t Search::weightBytes() const {
  int64_t bytes = sharedWeightBytes;
  for (const Weight &weight : weights)
    bytes += weight.tileBytes;
  return bytes / problem.chipsInTurn;
}

// State that an update moves must move back, but only at the end, where the beam has lost sight of
// the plans that left it alone.
std::vector<const Candidate *> Search::updatesInPlace(const Step &step,
                                                      const States &states) const {
  if (step.kind != Node::Kind::Compute || step.isFinisher || step.needs.empty())
    return {};
  const Need &target = step.needs[0];
  if (aliasingOf(step.catalogue->signature.task, 0) != Aliasing::Must || target.freeLayers ||
      !target.isIdentity || target.from != Need::From::Value ||
      problem.values[target.value].kind != Value::Kind::State)
    return {};
  // With many updates, it may pay to move it.
  constexpr int64_t fewRows = 16;
  if (fewRows * product(step.catalogue->signature.stored.back()) >
      product(problem.values[target.value].type.shape))
    return {};
  std::vector<const Candidate *> candidates;
  for (const State &state : states)
    if (const Candidate *candidate = step.catalogue->reading(0, state.layoutOf(target.value));
        candidate && !std::ranges::count(candidates, candidate))
      candidates.push_back(candidate);
  return candidates;
}

std::vector<const Candidate *> Search::candidatesFor(const Step &step, const Pin &pin,
                                                     const States &states, const Pricer &pricer) {
  if (step.suggested)
    return {step.suggested};
  // Rounding lets operations with about the same room share a shortlist.
  constexpr int64_t grain = 8192;
  int64_t room = policy.transientBytes - step.waitingBytes - pricer.liveBytes(states[0]);
  Budget budget{.residentPrice = policy.residentPrice,
                .weightsPerChip = policy.weightsPerChip,
                .breadth = breadth};
  for (const Need &need : step.needs) {
    budget.isWeight.push_back(need.from == Need::From::Weight || need.from == Need::From::Stream);
    if (need.from == Need::From::Stream) {
      budget.residentPrice = std::max(policy.residentPrice, 1.0);
      budget.sharesStreams = problem.sharesWeights && problem.target.chips > 1;
    }
    if (need.from == Need::From::Value &&
        (need.value >= lastUse.size() || lastUse[need.value] <= step.node))
      room += router.bytes(states[0].layoutOf(need.value)) / std::ssize(step.needs);
  }
  budget.room = room / step.layers / grain * grain;

  std::vector<const Candidate *> candidates =
      pin == Pin{} ? updatesInPlace(step, states) : std::vector<const Candidate *>();
  if (!candidates.empty())
    return candidates;
  try {
    candidates = step.catalogue->propose(pin, budget);
  } catch (const Error &error) {
    fail("the plan entry for '{}' is impossible: {}", problem.nodes[step.node].name, error.what());
  }
  if (pin != Pin{})
    return candidates;
  auto offer = [&](const Candidate *candidate) {
    if (candidate && !std::ranges::count(candidates, candidate))
      candidates.push_back(candidate);
  };
  // Working where a live value of the same shape lies may save a move, now or at a repeat's end.
  const Shape &shape = step.catalogue->signature.task.results[0].shape;
  for (const State &state : states)
    for (auto [value, layout] : state.live) {
      bool isAlike = value < lastUse.size()
                         ? problem.values[value].type.shape == shape && !step.isFinisher
                         : step.needs[0].value == value && step.needs[0].isIdentity;
      if (isAlike || (step.kind == Node::Kind::Slice && step.needs[0].value == value &&
                      step.needs[0].isIdentity))
        offer(step.catalogue->inherit(layout));
    }
  // So may working where a resident operand lies.
  for (size_t i = 0; step.kind == Node::Kind::Compute && i < step.needs.size(); ++i) {
    const Need &need = step.needs[i];
    if (need.home != noLayout)
      offer(step.catalogue->reading(i, need.home));
    else if (need.from == Need::From::Value && need.isIdentity && need.value < lastUse.size() &&
             problem.values[need.value].kind >= Value::Kind::Constant)
      for (const State &state : states)
        offer(step.catalogue->reading(i, state.layoutOf(need.value)));
  }
  return candidates;
}

Search::States Search::advance(const Step &step, const Pin &pin, const States &states,
                               Pricer &pricer) {
  States next;
  for (const Candidate *candidate : candidatesFor(step, pin, states, pricer)) {
    double least = pricer.lowerBound(step, *candidate);
    const State *best = nullptr;
    Pricer::Quote bestQuote;
    for (const State &state : states) {
      if (best && state.score + least >= best->score + bestQuote.score)
        break;
      Pricer::Quote quote = pricer.quote(step, state, *candidate);
      ++tried;
      if (!best || state.score + quote.score < best->score + bestQuote.score) {
        best = &state;
        bestQuote = std::move(quote);
      }
    }
    next.push_back(pricer.apply(step, *best, *candidate, std::move(bestQuote)));
  }
  sortByScore(next);
  recordRivals(next);
  return next;
}

Search::States Search::keepLayout(const Step &step, const States &states, Pricer &pricer) {
  States next;
  for (const State &state : states) {
    const Node &node = problem.nodes[step.node];
    LayoutId layout = node.layout ? router.intern(*node.layout)
                                  : state.layoutOf(node.within.value_or(step.results[0]));
    const Candidate &candidate =
        givenLayouts.try_emplace(layout, Candidate{.results = {layout}}).first->second;
    next.push_back(pricer.apply(step, state, candidate, pricer.quote(step, state, candidate)));
  }
  return next;
}

Search::States Search::finish(const Step &step, States states, Pricer &pricer) {
  std::map<int64_t, States> byParts = groupByParts(std::move(states));
  States finished = std::move(byParts[0]);
  byParts.erase(0);
  for (const auto &[parts, group] : byParts) {
    Step finisher = step;
    finisher.catalogue = &catalogueOf(finisherOf(step.catalogue->signature, parts));
    finisher.isFinisher = true;
    finisher.needs.clear();
    for (const Shape &shape : finisher.catalogue->signature.stored)
      finisher.needs.push_back({.value = step.partialResults[finisher.needs.size()],
                                .view = router.internView(IndexMap::identity(shape), {}),
                                .isIdentity = parts == 1 && finisher.needs.empty()});
    std::ranges::move(advance(finisher, problem.nodes[step.node].finishPin, group, pricer),
                      std::back_inserter(finished));
  }
  return finished;
}

std::vector<size_t> Search::summedByNext(size_t index) const {
  const Node &node = problem.nodes[index];
  if (node.kind != Node::Kind::Compute || node.task.kind != TaskKind::Contract ||
      node.finishPin != Pin{} || lastUse[node.results[0]] != index + 1 || index + 1 == steps.size())
    return {};
  const Node &next = problem.nodes[index + 1];
  std::vector<size_t> readers;
  int64_t elements = 0;
  for (size_t i = 0; i < next.operands.size(); ++i) {
    const Use &use = next.operands[i];
    if (use.value != node.results[0])
      continue;
    if (!use.view.guards.empty() || use.view.shape() != next.task.results[0].shape)
      return {};
    readers.push_back(i);
    elements += product(use.view.shape());
  }
  // No sum is taken twice.
  bool fuses = next.kind == Node::Kind::Compute && next.loop == node.loop &&
               elements <= product(node.task.results[0].shape) &&
               problem.values[next.results[0]].kind != Value::Kind::State &&
               fusedWithSum(steps[index + 1].catalogue->signature, readers, 2);
  return fuses ? readers : std::vector<size_t>();
}

Search::States Search::advanceWithSum(const Step &step, std::span<const size_t> operands,
                                      States states, Pricer &pricer) {
  States next;
  for (const auto &[parts, group] : groupByParts(std::move(states))) {
    Step fused = step;
    if (parts) {
      fused.catalogue = &catalogueOf(*fusedWithSum(step.catalogue->signature, operands, parts));
      for (size_t operand : operands) {
        const IndexMap &view = problem.nodes[step.node].operands[operand].view;
        fused.needs[operand] = {.value = step.partialResults[0],
                                .view = router.internView(view.stacked(parts), {})};
      }
    }
    std::ranges::move(advance(fused, problem.nodes[step.node].pin, group, pricer),
                      std::back_inserter(next));
  }
  return next;
}

State Search::searchAlong(const std::vector<Step> &all) {
  Pricer pricer(problem, policy, lastUse, router);
  States states(1);
  states[0].estimate.residentBytes = problem.foreignBytes;
  for (auto step = all.begin(); step != all.end(); ++step) {
    const Node &node = problem.nodes[step->node];
    if (step->kind == Node::Kind::Carry || node.layout || node.within) {
      states = keepLayout(*step, states, pricer);
    } else if (std::vector<size_t> summed = summedByNext(step->node); !summed.empty()) {
      states = advance(*step, node.pin, states, pricer);
      states = advanceWithSum(*++step, summed, std::move(states), pricer);
    } else {
      states = finish(*step, advance(*step, node.pin, states, pricer), pricer);
    }
    for (State &state : states)
      pricer.retire(state, [&](size_t value) {
        return value < lastRead.size() && lastRead[value] <= step->node &&
               problem.values[value].isOutput;
      });
    prune(states, size_t(beamWidth * breadth));
  }
  return std::move(states[0]);
}

// Prices come from a shard or two, and a search is drawn to those that are too low. So the moves of
// its plan are priced again, and it is repeated while that tells.
State Search::searchAndCheck(const std::vector<Step> &all) {
  constexpr int mostSearches = 4;
  constexpr double tolerance = 0.015;
  constexpr int64_t tableTolerance = 8192;
  std::optional<State> best;
  for (int search = 0; search < mostSearches; ++search) {
    State state = searchAlong(all);
    double cycles = 0;
    int64_t tables = 0;
    std::map<MoveId, Router::Surcharge> surcharges;
    for (const Decision *step = state.last.get(); step; step = step->previous.get())
      for (const PricedRoute &way : step->ways) {
        if (!way.move)
          continue;
        auto [more, ends] = surcharges.emplace(*way.move, router.check(*way.move)).first->second;
        cycles += double(more * all[step->node].iterations / way.servedIterations);
        tables += tableEntryBytes(ends) - tableEntryBytes(0);
      }
    bool holds = cycles <= tolerance * state.estimate.cycles && tables <= tableTolerance;
    state.estimate.cycles += cycles;
    state.estimate.tableEntries += tables;
    state.score += cycles + double(tables) * policy.tablePrice;
    if (!best || state.score < best->score)
      std::swap(best ? *best : best.emplace(), state);
    unwind(std::move(state.last));
    if (holds)
      break;
  }
  return std::move(*best);
}

Plan Search::planOf(State last) const {
  Plan plan{policy, std::vector<NodePlan>(steps.size()), last.estimate, tried, router.hits};
  plan.estimate.residentBytes /= problem.chipsInTurn;
  for (const Decision *decision = last.last.get(); decision; decision = decision->previous.get()) {
    NodePlan &node = plan.nodes[decision->node];
    (decision->isFinisher ? node.finisher.emplace() : node.main) = placementOf(*decision, router);
  }
  pinInSpareMemory(plan, last.last.get());
  unwind(std::move(last.last));
  return plan;
}

Plan Search::run(const Policy &newPolicy) {
  policy = newPolicy;
  std::vector<Step> all = steps;
  chooseStreams(all);
  // What earlier runs have checked must not change this one's plan.
  router.forgetChecks();
  State plain = searchAndCheck(all);
  double score = plain.score;
  Plan best = planOf(std::move(plain));
  if (!suggestSourceLayouts(all))
    return best;
  State suited = searchAndCheck(all);
  bool isBetter = suited.score < score;
  Plan other = planOf(std::move(suited));
  return isBetter ? other : best;
}

} // namespace tilec::planner
