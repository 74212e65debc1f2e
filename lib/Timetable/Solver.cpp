#include "tilec/Timetable/Solver.h"

#include "ListSchedulers.h"

#include "tilec/Support/Parallel.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <optional>

namespace tilec::timetable {
namespace {

/// How hard to try.
struct Goal {
  int64_t goodEnough = 0;
  /// How often the phase runs.
  double iterations = 1;
};

/// Runs the list schedulers, cheapest first, for as long as there is enough left to gain.
class Portfolio {
public:
  Portfolio(const Traffic &traffic, const Latencies &latencies, const Goal &goal)
      : latencies(latencies), goal(goal), whole(traffic, lastCycle),
        best(rotate(whole, latencies, Turn::Opposite)) {}

  Timetable run() {
    if (isWorth(rotationPasses))
      keepIfShorter(whole, rotate(whole, latencies, Turn::Same));
    if (isWorth(dispatchPasses)) {
      const Instance &instance = finerInstance();
      keepIfShorter(instance, dispatch(instance, latencies));
    }
    for (int round = 0; round < mostJustifications && isWorth(justifyPasses); ++round)
      if (!keepIfShorter(*owner, justify(*owner, latencies, best)))
        break;
    return {owner->startsOfSends(best.starts), best.makespan};
  }

private:
  /// What each scheduler costs, in passes over the blocks.
  static constexpr int rotationPasses = 1, justifyPasses = 2, dispatchPasses = 4;
  static constexpr int mostJustifications = 3;
  /// Placing this many blocks is a fair price for the chance of one cycle.
  static constexpr double blocksPerCycle = 64;
  /// Even a perfect timetable is longer than its load by about one long latency.
  static constexpr int32_t unavoidable = 100;
  /// A dispatcher ends with about one block's worth of idling, so its blocks are kept to this part
  /// of the load.
  static constexpr int32_t blocksInLoad = 24;

  bool isWorth(int passes) const {
    int64_t bound = std::max<int64_t>(whole.load + unavoidable, goal.goodEnough);
    return double(best.makespan - bound) * goal.iterations * blocksPerCycle >
           double(passes * owner->blocks.size());
  }

  const Instance &finerInstance() {
    int32_t longest = whole.load / blocksInLoad;
    return whole.longest <= longest ? whole : finer.emplace(whole.traffic, longest);
  }

  bool keepIfShorter(const Instance &instance, BlockSchedule schedule) {
    if (schedule.makespan >= best.makespan)
      return false;
    owner = &instance;
    best = std::move(schedule);
    return true;
  }

  const Latencies &latencies;
  Goal goal;
  Instance whole;
  std::optional<Instance> finer;
  /// The instance whose blocks `best` places.
  const Instance *owner = &whole;
  BlockSchedule best;
};

using Fingerprint = std::pair<uint64_t, uint64_t>;

Fingerprint fingerprintOf(const Traffic &traffic, const Target &target, const Goal &goal) {
  static_assert(std::has_unique_object_representations_v<Traffic::Send>);
  const int64_t numbers[] = {target.tiles, traffic.tiles, traffic.sets.size(), goal.goodEnough,
                             std::bit_cast<int64_t>(goal.iterations)};
  XXH3_state_t state = {};
  XXH3_128bits_reset(&state);
  for (std::span<const std::byte> bytes : std::initializer_list<std::span<const std::byte>>{
           std::as_bytes(std::span(numbers)), std::as_bytes(std::span(traffic.sets.starts)),
           std::as_bytes(std::span(traffic.sets.tiles)), std::as_bytes(std::span(traffic.sends))})
    XXH3_128bits_update(&state, bytes.data(), bytes.size());
  XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return {hash.low64, hash.high64};
}

void refuseSelfClashes(const Problem &problem) {
  std::vector<SelfClash> clashes = findSelfClashes(problem);
  if (clashes.empty())
    return;
  const Transfer &transfer = problem.groups[clashes[0].group].transfers[clashes[0].index];
  fail("no timetable exists: tile {} sends {} bytes to itself within one memory element, and they "
       "arrive before it has finished",
       transfer.sender, transfer.bytes);
}

/// Puts the starts of the chips' parts back in the order of the problem's transfers.
Timetable interleave(const Problem &problem, std::span<const Timetable *const> chips) {
  Timetable whole;
  std::vector<size_t> next(chips.size());
  for (const TransferGroup &group : problem.groups)
    for (const Transfer &transfer : group.transfers) {
      int64_t chip = transfer.sender / problem.target.tiles;
      whole.starts.push_back(chips[chip]->starts[next[chip]++]);
    }
  whole.makespan = std::ranges::max(chips, {}, &Timetable::makespan)->makespan;
  return whole;
}

} // namespace

class Solver::Memo {
public:
  /// A thread that wants what another is solving waits for it.
  const Timetable &lookUp(const Fingerprint &key, const std::function<Timetable()> &solve) {
    Entry &entry = entryFor(key);
    std::scoped_lock lock(entry.mutex);
    if (!entry.timetable)
      entry.timetable = solve();
    return *entry.timetable;
  }

private:
  struct Entry {
    std::mutex mutex;
    std::optional<Timetable> timetable;
  };

  Entry &entryFor(const Fingerprint &key) {
    std::scoped_lock lock(mutex);
    return entries[key];
  }

  std::mutex mutex;
  std::map<Fingerprint, Entry> entries;
};

Solver::Solver() : memo(std::make_unique<Memo>()) {}
Solver::~Solver() = default;

Timetable Solver::solve(const Problem &problem, int64_t goodEnough) {
  refuseSelfClashes(problem);
  Goal goal = {goodEnough};
  for (int64_t count : problem.counts)
    goal.iterations *= double(count);
  Latencies latencies(problem.target);
  std::vector<Traffic> parts = trafficOf(problem);
  std::vector<const Timetable *> solved(parts.size());
  parallelFor(std::ssize(parts), [&](int64_t part) {
    solved[part] = &memo->lookUp(fingerprintOf(parts[part], problem.target, goal),
                                 [&] { return Portfolio(parts[part], latencies, goal).run(); });
  });
  return solved.size() == 1 ? *solved[0] : interleave(problem, solved);
}

void Timetable::assignTo(std::span<TransferGroup> groups) const {
  auto start = starts.begin();
  for (TransferGroup &group : groups)
    for (Transfer &transfer : group.transfers)
      transfer.start = *start++;
}

} // namespace tilec::timetable
