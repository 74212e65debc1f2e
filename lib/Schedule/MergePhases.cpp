#include "Boundary.h"
#include "Phases.h"
#include "Rewrites.h"
#include "Usage.h"

#include "tilec/Package/Cost.h"
#include "tilec/Package/Walk.h"
#include "tilec/Target/Latency.h"
#include "tilec/Target/Timing.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tilec::schedule {
namespace {

/// A phase stops growing at this many groups: each merge looks at all of them.
constexpr size_t groupLimit = 64;
/// Groups are hoisted only to save at least this part of the two phases' cycles, since a fuller
/// phase is harder to keep in different elements.
constexpr int64_t leastGainDivisor = 64;

/// The bytes of the buffers that are live at any time in a stretch of steps. However the stretch
/// is reordered, no more are live at once.
class StretchBytes {
public:
  explicit StretchBytes(const Program &program)
      : bornBy(program.steps.size()), deadBefore(program.steps.size() + 1) {
    Usage usage(program);
    for (int32_t buffer = 0; buffer < std::ssize(program.buffers); ++buffer)
      if (LiveRange range = usage.liveRangeOf(buffer); !range.empty()) {
        bornBy[usage.stepAt(range.first)] += arenaBytesOf(program.buffers[buffer]);
        deadBefore[usage.stepAt(range.last) + 1] += arenaBytesOf(program.buffers[buffer]);
      }
    std::partial_sum(bornBy.begin(), bornBy.end(), bornBy.begin());
    std::partial_sum(deadBefore.begin(), deadBefore.end(), deadBefore.begin());
  }

  int64_t over(size_t first, size_t last) const { return bornBy[last] - deadBefore[first]; }

private:
  Shape bornBy, deadBefore;
};

/// The cycles that each tile spends in a compute step.
class TileLoads {
public:
  TileLoads(const Target &target, std::span<const TileCall> calls)
      : target(&target), cycles(target.totalTiles()) {
    for (const TileCall &call : calls)
      add(call);
  }

  void add(const TileCall &call) {
    int64_t each = timing::call(*target, call.call);
    for (int32_t tile : call.tiles)
      cycles[tile] += each;
  }
  int64_t busiest() const { return std::ranges::max(cycles); }

private:
  const Target *target;
  Shape cycles;
};

/// Moves the items that `chosen` marks to the end of `to`.
template <typename Item>
void moveChosen(std::vector<Item> &from, const std::vector<bool> &chosen, std::vector<Item> &to) {
  std::vector<Item> left;
  for (size_t index = 0; index < from.size(); ++index)
    (chosen[index] ? to : left).push_back(std::move(from[index]));
  from = std::move(left);
}

/// Takes a program's steps in order, and tries each phase against the one before it.
class Merger {
public:
  Merger(const Program &program, const Target &target, const MergeLimits &limits,
         timetable::Solver &solver, ConsolidationSummary &summary)
      : target(target), limits(limits), solver(solver), summary(summary), stretchBytes(program),
        repeats(enclosingRepeats(program)) {}

  std::vector<Step> run(std::vector<Step> steps) {
    for (size_t index = 0; index < steps.size(); ++index) {
      counts = repeats[index];
      if (auto *compute = std::get_if<ComputeStep>(&steps[index])) {
        std::ranges::move(compute->calls, std::back_inserter(between.calls));
      } else if (auto *phase = std::get_if<ExchangeStep>(&steps[index])) {
        const auto *next =
            index + 1 < steps.size() ? std::get_if<ComputeStep>(&steps[index + 1]) : nullptr;
        addPhase(*phase, index, next ? next->calls : std::span<const TileCall>());
      } else {
        addBarrier(std::move(steps[index]));
      }
    }
    flush();
    return std::move(done);
  }

private:
  /// Nothing moves over a host step, or into or out of a repeat.
  void addBarrier(Step step) {
    flush();
    done.push_back(std::move(step));
  }

  void addPhase(ExchangeStep &second, size_t index, std::span<const TileCall> after) {
    if (mayJoin(second, index) && join(second, after))
      return;
    ComputeStep calls = std::exchange(between, {});
    flush();
    before = std::move(calls);
    first = std::move(second);
    firstIndex = index;
  }

  void flush() {
    auto emit = [&](auto &step, bool isEmpty) {
      if (!isEmpty)
        done.emplace_back(std::exchange(step, {}));
    };
    emit(before, before.calls.empty());
    emit(first, first.groups.empty());
    emit(between, between.calls.empty());
  }

  bool mayJoin(const ExchangeStep &second, size_t index) const {
    auto isCopy = [](const TileCall &call) { return isLocalCopy(call.call); };
    return !first.groups.empty() && first.groups.size() + second.groups.size() <= groupLimit &&
           stretchBytes.over(firstIndex, index) <= limits.liveBytes &&
           (!limits.copiesOnly || std::ranges::all_of(between.calls, isCopy));
  }

  /// Moves what pays of the second phase into the first. Returns whether that was all of it.
  bool join(ExchangeStep &second, std::span<const TileCall> after) {
    std::vector<const TileCall *> calls;
    calls.reserve(between.calls.size());
    for (const TileCall &call : between.calls)
      calls.push_back(&call);
    Boundary boundary(first, calls, second, counts);
    if (std::optional<Boundary::Ties> ties = boundary.tiesIfMergeable())
      return merge(second, std::move(*ties), after);

    std::vector<bool> free(second.groups.size());
    for (size_t group = 0; group < free.size(); ++group)
      free[group] = boundary.canHoist(group);
    // This pays when the groups use tiles, or sides of tiles, that idle in the first phase.
    if (int64_t count = std::ranges::count(free, true); count > 0) {
      int64_t leastGain = (boundOf(first) + boundOf(second)) / leastGainDivisor;
      summary.hoistedGroups += hoistIfCheaper(second, free, leastGain) ? count : 0;
    }
    return false;
  }

  /// The compute cycles on both sides of the merged phase, if these calls are hoisted.
  int64_t cyclesIfHoisted(const std::vector<bool> &hoisted, TileLoads above, TileLoads below) {
    for (size_t call = 0; call < hoisted.size(); ++call)
      (hoisted[call] ? above : below).add(between.calls[call]);
    return above.busiest() + below.busiest();
  }

  /// Calls that are tied to neither phase all go the same way, which keeps their order. Sinking
  /// wins a draw, since it shortens the lives of what they write.
  bool merge(ExchangeStep &second, Boundary::Ties ties, std::span<const TileCall> after) {
    std::vector<bool> fewest = std::move(ties.toSecond), most = std::move(ties.toFirst);
    most.flip();
    TileLoads above(target, before.calls), below(target, after);
    int64_t ifFewest = cyclesIfHoisted(fewest, above, below);
    int64_t ifMost = cyclesIfHoisted(most, above, below);
    int64_t unmerged =
        above.busiest() + TileLoads(target, between.calls).busiest() + below.busiest();
    if (!hoistIfCheaper(second, std::vector<bool>(second.groups.size(), true),
                        std::min(ifFewest, ifMost) - unmerged))
      return false;

    const std::vector<bool> &hoisted = ifMost < ifFewest ? most : fewest;
    summary.hoistedCalls += std::ranges::count(hoisted, true);
    summary.sunkCalls += std::ranges::count(hoisted, false);
    moveChosen(between.calls, hoisted, before.calls);
    return true;
  }

  /// No timetable can do better.
  int64_t boundOf(const ExchangeStep &phase) const {
    return phase.groups.empty()
               ? 0
               : std::max(timing::exchange(timetable::loadOf({target, phase.groups})),
                          linkCyclesOf(target, phase));
  }

  int64_t cyclesOf(const ExchangeStep &phase) const {
    return phase.groups.empty() ? 0 : cyclesIfWellPlaced(target, phase, counts, solver);
  }

  /// Moves the chosen groups into the first phase, if the timetables then save more than `toSave`.
  /// Most moves can be turned down by their loads, without a timetable.
  bool hoistIfCheaper(ExchangeStep &second, const std::vector<bool> &chosen, int64_t toSave) {
    int64_t boundToBeat = boundOf(first) + boundOf(second) - toSave;
    size_t ownGroups = first.groups.size();
    moveChosen(second.groups, chosen, first.groups);
    // One phase in place of two also waits for one latency fewer, which loads do not show.
    boundToBeat += second.groups.empty() ? Latencies::longest : 0;
    bool mayPay = boundOf(first) + boundOf(second) < boundToBeat;
    int64_t changed = mayPay ? cyclesOf(first) + cyclesOf(second) : 0;
    takeBack(second, chosen, ownGroups);
    if (!mayPay || changed >= cyclesOf(first) + cyclesOf(second) - toSave)
      return false;
    moveChosen(second.groups, chosen, first.groups);
    return true;
  }

  void takeBack(ExchangeStep &second, const std::vector<bool> &chosen, size_t ownGroups) {
    auto guest = first.groups.begin() + static_cast<ptrdiff_t>(ownGroups);
    for (ptrdiff_t group = 0; group < std::ssize(chosen); ++group)
      if (chosen[group])
        second.groups.insert(second.groups.begin() + group, std::move(*guest++));
    first.groups.resize(ownGroups);
  }

  const Target &target;
  const MergeLimits &limits;
  timetable::Solver &solver;
  ConsolidationSummary &summary;
  StretchBytes stretchBytes;
  std::vector<Shape> repeats;

  std::vector<Step> done;
  Shape counts;
  /// The steps that may still change, in order. Each may be empty.
  ComputeStep before;
  ExchangeStep first;
  ComputeStep between;
  /// Where `first`, or the earliest phase merged into it, stood in the program.
  size_t firstIndex = 0;
};

} // namespace

void mergePhases(Program &program, const Target &target, const MergeLimits &limits,
                 timetable::Solver &solver, ConsolidationSummary &summary) {
  Merger merger(program, target, limits, solver, summary);
  program.steps = merger.run(std::move(program.steps));
}

} // namespace tilec::schedule
