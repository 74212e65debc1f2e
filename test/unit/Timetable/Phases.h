#ifndef TILEC_TEST_TIMETABLE_PHASES_H
#define TILEC_TEST_TIMETABLE_PHASES_H

#include "tilec/Target/Elements.h"
#include "tilec/Target/Latency.h"
#include "tilec/Target/Timing.h"
#include "tilec/Timetable/Solver.h"

#include <random>
#include <set>

namespace tilec::test {

/// Two addresses in different elements of region 1.
constexpr int32_t sourceAddress = 0x88000, destinationAddress = 0xa8000;

struct Phase {
  Target target;
  std::vector<TransferGroup> groups = {{}};
  Shape counts;

  timetable::Problem problem() const { return {target, groups, counts}; }

  /// To the last group.
  Transfer &add(int32_t sender, const std::set<int32_t> &receivers, int32_t bytes,
                int32_t start = -1) {
    TransferGroup &group = groups.back();
    auto set = int32_t(group.receiverStarts.size() - 1);
    if (set > 0 && std::ranges::equal(group.receiverSet(set - 1), receivers)) {
      --set;
    } else {
      group.receiverTiles.insert(group.receiverTiles.end(), receivers.begin(), receivers.end());
      group.receiverStarts.push_back(int32_t(group.receiverTiles.size()));
    }
    return group.transfers.emplace_back(
        Transfer{sender, sourceAddress, destinationAddress, bytes, set, false, start});
  }

  /// Returns the makespan.
  int64_t solve() {
    timetable::Timetable solved = timetable::Solver().solve(problem());
    solved.assignTo(groups);
    return solved.makespan;
  }
};

/// A few busy tiles all over the die, whose sources and destinations wander over a few elements.
class RandomPhase : public Phase {
public:
  explicit RandomPhase(uint32_t seed) : random(seed) {
    target.chips = pick(1, 3);
    target.exchangeScale = pick(0, 3) == 0 ? 1.5 : 1;
    for (int32_t loops = pick(0, 2); loops > 0; --loops)
      counts.push_back(pick(1, 4));
    for (int32_t count = pick(2, 5); count > 0; --count)
      pairs.push_back(2 * pick(0, 735));
    bool crossesChips = pick(0, 1);
    groups.clear();
    for (int32_t count = pick(1, 3); count > 0; --count) {
      groups.push_back({.sourceAdvance = strides(), .destinationAdvance = strides()});
      for (int32_t routes = pick(1, 12); routes > 0; --routes)
        addRoute(crossesChips);
    }
    for (auto [group, index, safeBytes] : timetable::findSelfClashes(problem()))
      groups[group].transfers[index].bytes = safeBytes;
  }

  int32_t pick(int32_t least, int32_t most) { return least + random() % (most - least + 1); }

private:
  Shape strides() {
    Shape strides(pick(0, 1) * counts.size());
    std::ranges::generate(strides, [&] { return pick(-2, 2) * 0x1800; });
    return strides;
  }

  void addRoute(bool crossesChips) {
    int32_t home = pick(0, target.chips - 1);
    auto tileOn = [&](int32_t chip) {
      return int32_t(chip * target.tiles) + pairs[pick(0, pairs.size() - 1)] + pick(0, 1);
    };
    int32_t sender = tileOn(home);
    bool paired = pick(0, 3) == 0;
    std::set<int32_t> receivers;
    for (int32_t count = pick(1, 3); count > 0 || receivers == std::set{sender}; --count) {
      int32_t tile = tileOn(crossesChips && !paired ? pick(0, target.chips - 1) : home);
      receivers.insert({tile, tile ^ paired});
    }
    for (int32_t count = pick(1, 3); count > 0; --count) {
      Transfer &transfer = add(sender, receivers, 8 * pick(1, pick(0, 1) ? 8 : 80));
      transfer.paired = paired;
      transfer.source = 0x78000 + 0x80 * pick(0, 0x400);
      transfer.destination = 0x78000 + 0x80 * pick(0, 0x400);
    }
  }

  std::mt19937 random;
  /// The even tile of each, on every chip.
  std::vector<int32_t> pairs;
};

/// The rule as the machine states it: everything that is held, compared with everything else.
inline bool clashesOn(const Phase &phase, const Shape &iteration) {
  enum : int64_t { Sending = -1, Receiving = -2 };
  struct Hold {
    int64_t tile, part, begin, end;
  };
  std::vector<Hold> holds;
  Latencies latencies(phase.target);
  for (const TransferGroup &group : phase.groups)
    for (const Transfer &t : group.transfers) {
      int64_t length = timing::transferLength(phase.target, t.bytes, t.paired);
      auto hold = [&](int64_t tile, int64_t side, int64_t begin, int64_t address, int64_t bytes) {
        holds.push_back({tile, side, begin, begin + length});
        ElementMap(phase.target).split({address, address + bytes}, [&](int64_t element, int64_t) {
          holds.push_back({tile, element, begin, begin + length});
        });
      };
      hold(t.sender, Sending, t.start, t.source + advanced(group.sourceAdvance, iteration),
           t.bytes);
      if (t.paired)
        hold(t.sender ^ 1, Sending, t.start, 0, 0);
      for (int32_t tile : group.receiversOf(t))
        hold(tile, Receiving, t.start + latencies.between(t.sender, tile, t.paired),
             t.destination + advanced(group.destinationAdvance, iteration), t.bytes);
    }
  for (const Hold *a = holds.data(), *end = a + holds.size(); a != end; ++a)
    for (const Hold *b = a + 1; b != end; ++b)
      if (a->tile == b->tile && a->part == b->part && a->begin < b->end && b->begin < a->end)
        return true;
  return false;
}

inline bool clashesOnSomeIteration(const Phase &phase) {
  Shape iteration(phase.counts.size());
  do
    if (clashesOn(phase, iteration))
      return true;
  while (nextPosition(iteration, phase.counts));
  return false;
}

} // namespace tilec::test

#endif // TILEC_TEST_TIMETABLE_PHASES_H
