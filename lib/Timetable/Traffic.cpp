#include "Traffic.h"

#include "tilec/Target/Elements.h"
#include "tilec/Target/Latency.h"
#include "tilec/Target/Timing.h"
#include "tilec/Timetable/Solver.h"

#include <algorithm>
#include <map>

namespace tilec::timetable {
namespace {

/// A bit for each element. A tile with more than 64 has several to a bit, which errs on the safe
/// side.
using ElementMask = uint64_t;

/// What one group's transfers touch, over all iterations.
class Footprint {
public:
  Footprint(const Problem &problem, const TransferGroup &group)
      : elements(problem.target), isPlaced(group.sourceBuffer < 0 && group.destinationBuffer < 0),
        readReach(sweep({}, group.sourceAdvance, problem.counts)),
        writeReach(sweep({}, group.destinationAdvance, problem.counts)) {}

  ElementMask read(const Transfer &transfer) const { return maskOf(source(transfer)); }
  ElementMask written(const Transfer &transfer) const { return maskOf(destination(transfer)); }
  bool readsWhereItWrites(const Transfer &transfer) const {
    return isPlaced && elements.share(source(transfer), destination(transfer));
  }

private:
  ByteRange source(const Transfer &t) const {
    return {t.source + readReach.begin, t.source + readReach.end + t.bytes};
  }
  ByteRange destination(const Transfer &t) const {
    return {t.destination + writeReach.begin, t.destination + writeReach.end + t.bytes};
  }

  ElementMask maskOf(const ByteRange &range) const {
    if (!isPlaced)
      return 0;
    int64_t first = elements.indexOf(range.begin),
            further = elements.indexOf(range.end - 1) - first;
    return std::rotl(~ElementMask{0} >> (63 - std::min<int64_t>(further, 63)), int(first % 64));
  }

  ElementMap elements;
  bool isPlaced;
  ByteRange readReach, writeReach;
};

std::vector<ElementMask> contendedByTile(const Problem &problem) {
  std::vector<ElementMask> read(problem.target.totalTiles()), written(read.size());
  for (const TransferGroup &group : problem.groups) {
    Footprint footprint(problem, group);
    std::vector<ElementMask> bySet(group.receiverStarts.size() - 1);
    for (const Transfer &transfer : group.transfers) {
      read[transfer.sender] |= footprint.read(transfer);
      bySet[transfer.receivers] |= footprint.written(transfer);
    }
    for (int32_t set = 0; set < std::ssize(bySet); ++set)
      for (int32_t tile : group.receiverSet(set))
        written[tile] |= bySet[set];
  }
  std::ranges::transform(read, written, read.begin(), std::bit_and());
  return read;
}

bool crossesChips(const Problem &problem) {
  auto tiles = int32_t(problem.target.tiles);
  return std::ranges::any_of(problem.groups, [&](const TransferGroup &group) {
    return std::ranges::any_of(group.transfers, [&](const Transfer &transfer) {
      std::span<const int32_t> receivers = group.receiversOf(transfer);
      int32_t first = transfer.sender / tiles * tiles;
      return receivers.front() < first || receivers.back() >= first + tiles;
    });
  });
}

class TrafficBuilder {
public:
  TrafficBuilder(const Problem &problem, int32_t partCount)
      : problem(problem), tilesInPart(int32_t(problem.target.totalTiles() / partCount)),
        contended(contendedByTile(problem)), numbers(partCount) {
    Traffic empty = {.tiles = tilesInPart};
    for (int32_t tile = 0; tile < tilesInPart; ++tile) {
      empty.sets.tiles.push_back(tile);
      empty.sets.starts.push_back(tile + 1);
    }
    parts.assign(partCount, empty);
    size_t transfers = 0;
    for (const TransferGroup &group : problem.groups)
      transfers += group.transfers.size();
    for (Traffic &part : parts)
      part.sends.reserve(transfers / partCount);
    for (const TransferGroup &group : problem.groups)
      add(group);
  }

  std::vector<Traffic> parts;

private:
  struct Set {
    int32_t part = -1, number = 0;
    ElementMask contended = 0;
  };

  void add(const TransferGroup &group) {
    Footprint footprint(problem, group);
    std::vector<Set> sets(group.receiverStarts.size() - 1);
    for (const Transfer &transfer : group.transfers) {
      std::span<const int32_t> tiles = group.receiversOf(transfer);
      Set &set = sets[transfer.receivers];
      if (set.part < 0)
        set = intern(tiles);
      Route route = {.sender = transfer.sender - set.part * tilesInPart,
                     .receivers = set.number,
                     .paired = transfer.paired,
                     .echoes = std::ranges::binary_search(tiles, transfer.sender)};
      if (ElementMask own = contended[transfer.sender])
        route.readsContended = own & footprint.read(transfer);
      if (set.contended)
        route.writesContended = set.contended & footprint.written(transfer);
      int64_t length = timing::transferLength(problem.target, transfer.bytes, transfer.paired);
      parts[set.part].sends.push_back({route, int32_t(std::min<int64_t>(length, INT32_MAX))});
    }
  }

  Set intern(std::span<const int32_t> tiles) {
    Set set = {.part = tiles[0] / tilesInPart, .number = tiles[0] % tilesInPart};
    for (int32_t tile : tiles)
      set.contended |= contended[tile];
    if (tiles.size() == 1)
      return set;
    TileSets &known = parts[set.part].sets;
    auto [entry, isNew] = numbers[set.part].try_emplace({tiles.begin(), tiles.end()}, known.size());
    if (isNew) {
      for (int32_t tile : tiles)
        known.tiles.push_back(tile % tilesInPart);
      known.starts.push_back(int32_t(known.tiles.size()));
    }
    set.number = entry->second;
    return set;
  }

  const Problem &problem;
  int32_t tilesInPart;
  std::vector<ElementMask> contended;
  /// For each part, the numbers of its sets of several tiles.
  std::vector<std::map<std::vector<int32_t>, int32_t>> numbers;
};

int32_t bytesSentWithin(const Target &target, int64_t cycles, bool paired) {
  int32_t word = paired ? 8 : 4, bytes = 0;
  while (timing::transferLength(target, bytes + word, paired) <= cycles)
    bytes += word;
  return bytes;
}

} // namespace

std::vector<Traffic> trafficOf(const Problem &problem) {
  auto chips = int32_t(problem.target.chips);
  return std::move(TrafficBuilder(problem, chips == 1 || crossesChips(problem) ? 1 : chips).parts);
}

std::vector<SelfClash> findSelfClashes(const Problem &problem) {
  Latencies latencies(problem.target);
  std::vector<SelfClash> clashes;
  for (int32_t number = 0; number < std::ssize(problem.groups); ++number) {
    const TransferGroup &group = problem.groups[number];
    Footprint footprint(problem, group);
    for (int32_t index = 0; index < std::ssize(group.transfers); ++index) {
      const Transfer &transfer = group.transfers[index];
      if (!footprint.readsWhereItWrites(transfer) ||
          !std::ranges::binary_search(group.receiversOf(transfer), transfer.sender))
        continue;
      int32_t latency = latencies.between(transfer.sender, transfer.sender, transfer.paired);
      if (timing::transferLength(problem.target, transfer.bytes, transfer.paired) > latency)
        clashes.push_back(
            {number, index, bytesSentWithin(problem.target, latency, transfer.paired)});
    }
  }
  return clashes;
}

} // namespace tilec::timetable
