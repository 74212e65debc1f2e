#include "tilec/Timetable/Checker.h"

#include "tilec/Target/Elements.h"
#include "tilec/Target/Latency.h"
#include "tilec/Target/TileLists.h"
#include "tilec/Target/Timing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace tilec::timetable {
namespace {

struct TransferId {
  int32_t group = 0, index = 0;
};

/// The cycles [begin, end) for which a transfer holds one side of one tile.
struct Hold {
  uint32_t begin = 0, end = 0;
  TransferId id;
};

/// A hold as its sender has it. Each receiver has the same, a latency later.
struct Departure {
  Hold hold;
  int32_t sender = 0;
  bool paired = false;
};

/// The bytes at one end of a transfer, and how they move with the loops.
struct Path {
  ByteRange first;
  const Shape &strides;

  ByteRange at(std::span<const int64_t> iteration) const {
    int64_t distance = advanced(strides, iteration);
    return {first.begin + distance, first.end + distance};
  }
};

class Checker {
public:
  Checker(const Problem &problem, Iterations iterations)
      : problem(problem), latencies(problem.target), elements(problem.target),
        counts(iterations == Iterations::All ? problem.counts : Shape(problem.counts.size(), 1)) {
    for (int32_t group = 0; group < std::ssize(problem.groups); ++group)
      addDepartures(group);
  }

  void run() {
    int64_t tiles = problem.target.totalTiles();
    TileLists<Hold> sends(tiles, [&](const auto &add) {
      for (const auto &[hold, sender, paired] : departures) {
        add(sender, hold);
        if (paired && (sender ^ 1) < tiles)
          add(sender ^ 1, hold);
      }
    });
    for (int32_t tile : sends.tiles())
      checkSide(tile, "sending", sends[tile]);

    TileLists<const Set *> reaching(tiles, [&](const auto &add) {
      for (const Set &set : sets)
        for (int32_t tile : set.tiles)
          add(tile, &set);
    });
    std::vector<Hold> receives;
    for (int32_t tile : reaching.tiles()) {
      receives.clear();
      for (const Set *set : reaching[tile])
        addArrivals(*set, tile, receives);
      checkSide(tile, "receiving", receives);
      checkElements(tile, sends[tile], receives);
    }
  }

private:
  /// A set of receivers, which departures [first, last) go to.
  struct Set {
    std::span<const int32_t> tiles;
    size_t first = 0, last = 0;
  };

  void addDepartures(int32_t number) {
    const TransferGroup &group = problem.groups[number];
    std::vector<size_t> next(group.receiverStarts.size());
    next[0] = departures.size();
    for (const Transfer &transfer : group.transfers)
      ++next[transfer.receivers + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (int32_t set = 0; set + 1 < std::ssize(next); ++set)
      sets.push_back({group.receiverSet(set), next[set], next[set + 1]});

    departures.resize(next.back());
    for (int32_t index = 0; index < std::ssize(group.transfers); ++index) {
      const Transfer &transfer = group.transfers[index];
      if (transfer.start < 0)
        fail("{} has no start", describe({number, index}));
      auto begin = uint32_t(transfer.start);
      auto length = timing::transferLength(problem.target, transfer.bytes, transfer.paired);
      if (begin + length > INT32_MAX)
        fail("{} ends past the limit of {} cycles", describe({number, index}), INT32_MAX);
      departures[next[transfer.receivers]++] = {
          {begin, uint32_t(begin + length), {number, index}}, transfer.sender, transfer.paired};
    }
  }

  void addArrivals(const Set &set, int32_t tile, std::vector<Hold> &receives) const {
    for (size_t index = set.first; index < set.last; ++index) {
      const auto &[hold, sender, paired] = departures[index];
      uint32_t latency = latencies.between(sender, tile, paired);
      receives.push_back({hold.begin + latency, hold.end + latency, hold.id});
    }
  }

  /// Leaves the holds in order.
  void checkSide(int32_t tile, std::string_view side, std::span<Hold> holds) const {
    std::ranges::stable_sort(holds, {}, &Hold::begin);
    auto clash = std::ranges::adjacent_find(
        holds, [](const Hold &earlier, const Hold &later) { return later.begin < earlier.end; });
    if (clash != holds.end())
      refuse(tile, fmt::format("its {} side", side), clash[0], clash[1]);
  }

  /// Two sends, or two receives, are already known to be apart in time.
  void checkElements(int32_t tile, std::span<const Hold> sends, std::span<const Hold> receives) {
    auto send = sends.begin(), receive = receives.begin();
    while (send != sends.end() && receive != receives.end()) {
      if (send->begin < receive->end && receive->begin < send->end)
        checkApart(tile, *send, *receive);
      ++(send->end < receive->end ? send : receive);
    }
  }

  void checkApart(int32_t tile, const Hold &send, const Hold &receive) const {
    const TransferGroup &from = problem.groups[send.id.group];
    const TransferGroup &to = problem.groups[receive.id.group];
    const Transfer &sent = from.transfers[send.id.index];
    // A partner only lends its sending side.
    if (sent.sender != tile || from.sourceBuffer >= 0 || to.destinationBuffer >= 0)
      return;
    Path read = {sourceOf(sent), from.sourceAdvance};
    Path written = {destinationOf(to.transfers[receive.id.index]), to.destinationAdvance};
    if (!elements.share(sweep(read.first, read.strides, counts),
                        sweep(written.first, written.strides, counts)))
      return;

    Shape moving = countsThatMove(read, written), iteration(moving.size());
    do {
      ByteRange source = read.at(iteration), destination = written.at(iteration);
      if (elements.share(source, destination))
        refuse(
            tile,
            fmt::format("the memory element of {:#x}", std::max(source.begin, destination.begin)),
            send, receive, product(moving) > 1 ? iteration : Shape());
    } while (nextPosition(iteration, moving));
  }

  /// The counts, but 1 for each loop in which neither moves.
  Shape countsThatMove(const Path &a, const Path &b) const {
    Shape moving(counts.size(), 1);
    for (const Shape *strides : {&a.strides, &b.strides})
      for (size_t loop = 0; loop < strides->size(); ++loop)
        if ((*strides)[loop] != 0)
          moving[loop] = counts[loop];
    return moving;
  }

  std::string describe(TransferId id) const {
    const TransferGroup &group = problem.groups[id.group];
    const Transfer &transfer = group.transfers[id.index];
    std::span<const int32_t> tiles = group.receiversOf(transfer);
    return fmt::format("transfer {} of group {} ({} bytes from tile {} to {})", id.index, id.group,
                       transfer.bytes, transfer.sender,
                       tiles.size() == 1 ? fmt::format("tile {}", tiles[0])
                                         : fmt::format("{} tiles", tiles.size()));
  }

  [[noreturn]] void refuse(int32_t tile, const std::string &what, const Hold &a, const Hold &b,
                           const Shape &iteration = {}) const {
    auto note = [&](const Hold &hold) {
      return fmt::format(
          "\n  note: {} starts in cycle {}, and holds it in cycles {} to {}", describe(hold.id),
          problem.groups[hold.id.group].transfers[hold.id.index].start, hold.begin, hold.end - 1);
    };
    fail("the timetable clashes on tile {}: two transfers hold {} in cycle {}{}{}{}", tile, what,
         std::max(a.begin, b.begin),
         iteration.empty() ? "" : fmt::format(" of iteration {}", fmt::join(iteration, ", ")),
         note(a), note(b));
  }

  const Problem &problem;
  Latencies latencies;
  ElementMap elements;
  Shape counts;
  /// Set by set.
  std::vector<Departure> departures;
  std::vector<Set> sets;
};

} // namespace

void check(const Problem &problem, Iterations iterations) { Checker(problem, iterations).run(); }

} // namespace tilec::timetable
