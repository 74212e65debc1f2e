#include "Instance.h"

#include "tilec/Support/Text.h"
#include "tilec/Target/TileLists.h"

#include <algorithm>
#include <bit>

namespace tilec::timetable {
namespace {

/// A tile that sends to itself needs a listener, which is otherwise idle. The transfer then belongs
/// with the others that the tile receives.
int32_t queueOf(const Route &route, const TileSets &sets) {
  bool hasListener = route.echoes && !route.paired && sets[route.receivers].size() == 2;
  return hasListener ? route.sender : route.receivers;
}

/// Such a send overlaps its own arrival, and could overlap that of the one before it.
bool travelsAlone(const Route &route) {
  return route.echoes && route.readsContended && route.writesContended;
}

} // namespace

void refuseLongPhase() {
  fail("an exchange phase takes more than the limit of {} cycles", withCommas(lastCycle));
}

Instance::Instance(const Traffic &traffic, int32_t longestBlock) : traffic(traffic) {
  formBlocks(longestBlock);
  measure();
  formRounds();
}

/// The sends to one set mostly lie together, so only each sender's latest block is kept open.
void Instance::formBlocks(int32_t longestBlock) {
  std::vector<int32_t> latest(traffic.tiles, -1);
  seats.reserve(traffic.sends.size());
  for (const auto &[route, length] : traffic.sends) {
    int32_t &open = latest[route.sender];
    if (open < 0 || blocks[open].route != route || length > longestBlock - blocks[open].length ||
        travelsAlone(route)) {
      open = int32_t(blocks.size());
      blocks.push_back({route, 0, queueOf(route, traffic.sets)});
    }
    seats.push_back({open, blocks[open].length});
    blocks[open].length += length;
  }
}

void Instance::measure() {
  Shape sending(traffic.tiles), receiving(traffic.tiles), bySet(traffic.sets.size());
  for (const auto &[route, length, queue] : blocks) {
    shortest = std::min(shortest, length);
    longest = std::max(longest, length);
    sending[route.sender] += length;
    if (route.paired)
      sending[route.sender ^ 1] += length;
    bySet[route.receivers] += length;
  }
  for (int32_t set = 0; set < traffic.sets.size(); ++set)
    for (int32_t tile : traffic.sets[set])
      receiving[tile] += bySet[set];
  int64_t most = std::max(std::ranges::max(sending), std::ranges::max(receiving));
  if (most > lastCycle)
    refuseLongPhase();
  load = int32_t(most);
}

void Instance::formRounds() {
  const TileSets &sets = traffic.sets;
  TileLists<int32_t> bySender(traffic.tiles, [&](const auto &add) {
    for (int32_t block = 0; block < std::ssize(blocks); ++block)
      add(blocks[block].route.sender, block);
  });
  TileLists<int32_t> queues(sets.size(), [&](const auto &add) {
    for (int32_t sender : bySender.tiles())
      for (int32_t block : bySender[sender])
        add(blocks[block].queue, block);
  });
  std::vector<int32_t> widestFirst(queues.tiles().begin(), queues.tiles().end());
  std::ranges::stable_sort(widestFirst, std::greater(),
                           [&](int32_t set) { return sets[set].size(); });

  // Rounds only guide the order, so it does no harm that the last for multicasts may overlap.
  constexpr int multicastRounds = 64;
  rounds.resize(multicastRounds + 1);
  std::vector<uint64_t> roundsOfTile(traffic.tiles);
  for (int32_t set : widestFirst) {
    int round = multicastRounds;
    if (sets[set].size() > 1) {
      uint64_t taken = 0;
      for (int32_t tile : sets[set])
        taken |= roundsOfTile[tile];
      round = std::min(std::countr_one(taken), multicastRounds - 1);
      for (int32_t tile : sets[set])
        roundsOfTile[tile] |= uint64_t{1} << round;
    }
    rounds[round].insert(rounds[round].end(), queues[set].begin(), queues[set].end());
  }
  std::erase_if(rounds, [](const std::vector<int32_t> &round) { return round.empty(); });
}

std::vector<int32_t> Instance::startsOfSends(std::span<const int32_t> blockStarts) const {
  std::vector<int32_t> starts(seats.size());
  std::ranges::transform(seats, starts.begin(),
                         [&](const Seat &seat) { return blockStarts[seat.block] + seat.offset; });
  return starts;
}

} // namespace tilec::timetable
