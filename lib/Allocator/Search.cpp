#include "tilec/Allocator/Solver.h"

#include "Packing.h"
#include "Placement.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <random>

namespace tilec::allocator {
namespace {

/// Luby's sequence from 1: 1 1 2 1 1 2 4 …
int64_t luby(uint64_t run) {
  while (!std::has_single_bit(run + 1))
    run -= std::bit_floor(run) - 1;
  return static_cast<int64_t>((run + 1) / 2);
}

/// Depth-first search. Each step takes a section whose ceiling is a local maximum, and an item that
/// touches it: either the item goes there, or it never does. docs/allocator.md has the reasons.
class Search {
public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): results must be reproducible.
  Search(const Instance &instance, Packing &packing)
      : instance(instance), packing(packing), blame(instance.sections, 0),
        ranks(instance.items.size()), peaks(instance.items.size(), 0) {
    for (size_t index = 0; index < peaks.size(); ++index)
      for (int32_t at = instance.items[index].first; at < instance.items[index].end; ++at)
        peaks[index] = std::max(peaks[index], packing.bytesLeft(at));
  }

  bool run(int64_t work) {
    current = {0, instance.sections};
    beginRun();
    while (packing.work < work) {
      if (failuresLeft <= 0)
        restart();
      trim();
      if (current.empty()) {
        if (!resumeNextPart())
          return true;
      } else if (!split() && !branch() && !backtrack()) {
        return false;
      }
    }
    return false;
  }

private:
  static constexpr int32_t none = -1;

  /// An item that was placed while solving `stretch`, or else a part that waits for its turn.
  struct Frame {
    Stretch stretch;
    int32_t item = none;
    size_t mark = 0;
    int64_t failuresLeft = 0;

    bool isChoice() const { return item != none; }
  };

  void trim() {
    while (!current.empty() && packing.bytesLeft(current.first) == 0)
      ++current.first;
    while (!current.empty() && packing.bytesLeft(current.end - 1) == 0)
      --current.end;
  }

  double blameOf(Stretch stretch) const {
    return std::accumulate(blame.begin() + stretch.first, blame.begin() + stretch.end, 0.0);
  }

  /// Parts that no unplaced item joins are independent. The one likelier to fail goes first.
  bool split() {
    packing.work += 2 * int64_t{current.end - current.first};
    int32_t cut = current.first + 1;
    while (cut < current.end && packing.isJoined(cut))
      ++cut;
    if (cut == current.end)
      return false;
    Stretch now{current.first, cut}, later{cut, current.end};
    if (blameOf(later) > blameOf(now))
      std::swap(now, later);
    frames.push_back({.stretch = later, .failuresLeft = failuresLeft});
    current = now;
    return true;
  }

  /// Drops the choices of the part just solved: no other way of solving it would help the next.
  bool resumeNextPart() {
    while (!frames.empty() && frames.back().isChoice())
      frames.pop_back();
    if (frames.empty())
      return false;
    current = frames.back().stretch;
    failuresLeft = std::max(failuresLeft, frames.back().failuresLeft);
    frames.pop_back();
    return true;
  }

  /// Of the sections at a local maximum of the ceiling, the one with least slack for its blame.
  int32_t chooseSection() const {
    // Keeps blame decisive among sections that have no slack at all.
    constexpr double leastSlack = 1024;
    int32_t best = current.first;
    double bestEase = std::numeric_limits<double>::infinity();
    for (int32_t first = current.first, end = first; first < current.end; first = end) {
      const int64_t ceiling = packing.ceiling(first);
      while (end < current.end && packing.ceiling(end) == ceiling)
        ++end;
      if ((first > current.first && packing.ceiling(first - 1) > ceiling) ||
          (end < current.end && packing.ceiling(end) > ceiling))
        continue;
      for (int32_t section = first; section < end; ++section) {
        double ease = (double(packing.slack(section)) + leastSlack) / (blame[section] + 1);
        if (ease < bestEase) {
          bestEase = ease;
          best = section;
        }
      }
    }
    return best;
  }

  /// Items that cannot hang come first, since they need no choice.
  int32_t chooseItem(int32_t section) {
    int32_t best = none;
    auto urgency = [&](int32_t index) { return std::pair(!packing.canHang(index), ranks[index]); };
    for (int32_t index : packing.itemsIn(section))
      if (packing.touchesCeiling(index, section) &&
          (best == none || urgency(index) > urgency(best)))
        best = index;
    packing.work += std::ssize(packing.itemsIn(section));
    return best;
  }

  bool branch() {
    int32_t index = chooseItem(chooseSection());
    if (!packing.canHang(index))
      return packing.postpone(index);
    frames.push_back({.stretch = current, .item = index, .mark = packing.mark()});
    return packing.place(index);
  }

  /// Takes the other branch of the latest choice that has one. False if none has.
  bool backtrack() {
    while (true) {
      --failuresLeft;
      blame[packing.conflict.first] += 0.5;
      blame[packing.conflict.end - 1] += 0.5;
      while (!frames.empty() && !frames.back().isChoice())
        frames.pop_back();
      if (frames.empty())
        return false;
      Frame choice = frames.back();
      frames.pop_back();
      packing.undo(choice.mark);
      current = choice.stretch;
      if (packing.postpone(choice.item))
        return true;
    }
  }

  /// Goes back to the first open choice, so solved parts stay solved.
  void restart() {
    auto first = std::ranges::find_if(frames, &Frame::isChoice);
    if (first != frames.end()) {
      packing.undo(first->mark);
      current = first->stretch;
      frames.erase(first, frames.end());
    }
    for (double &value : blame)
      value /= 2;
    beginRun();
  }

  void beginRun() {
    constexpr int64_t failuresPerRun = 100;
    failuresLeft = failuresPerRun * luby(++runs);
    for (int32_t index = 0; index < std::ssize(ranks); ++index)
      ranks[index] = rankOf(index);
    packing.work += 8 * std::ssize(ranks) + instance.sections;
  }

  /// Runs take turns with three orders, and shake them after the first turn.
  std::array<double, 3> rankOf(int32_t index) {
    const Buffer &buffer = instance.problem.buffers[index];
    double noise = runs <= 3 ? 1 : 0.75 + 0.5 * double(random()) / double(std::mt19937::max());
    double lifetime = (double(buffer.death) - double(buffer.birth)) * noise;
    double size = double(buffer.size);
    double lowest = runs % 2 == 1 ? double(instance.items[index].lowest) : 0;
    switch (runs % 3) {
    case 1:
      return {lowest, lifetime * size, 0};
    case 2:
      return {lowest, double(peaks[index]), lifetime * size};
    default:
      return {lowest, lifetime, size};
    }
  }

  const Instance &instance;
  Packing &packing;
  Stretch current;
  std::vector<Frame> frames;

  /// For each section, its recent contradictions.
  std::vector<double> blame;
  std::vector<std::array<double, 3>> ranks;
  /// For each item, the most bytes that are live at one time in its life.
  std::vector<int64_t> peaks;
  uint64_t runs = 0;
  int64_t failuresLeft = 0;
  std::mt19937 random;
};

/// Adds the items that lie in no section, and so have only their partners to avoid.
Solution complete(const Instance &instance, const Packing &packing) {
  std::vector<int64_t> addresses;
  for (int32_t index = 0; const Item &item : instance.items) {
    addresses.push_back(item.first < item.end ? packing.addressOf(index) : unplaced);
    ++index;
  }
  for (int32_t index = 0; index < std::ssize(addresses); ++index)
    if (addresses[index] == unplaced)
      addresses[index] = Placement(instance, addresses, index, {}).highest();
  return measure(instance.problem, std::move(addresses));
}

} // namespace

std::optional<Solution> search(const Problem &problem, int64_t work) {
  const Instance instance(problem);
  std::vector<std::vector<int32_t>> neighbours = listNeighbours(instance);
  if (neighbours.size() != instance.items.size())
    return std::nullopt;
  Packing packing(instance, std::move(neighbours));
  if (!packing.start() || !Search(instance, packing).run(work))
    return std::nullopt;
  Solution solution = complete(instance, packing);
  return solution.fits() ? std::optional(std::move(solution)) : std::nullopt;
}

} // namespace tilec::allocator
