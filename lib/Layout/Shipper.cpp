#include "Shipper.h"

#include "tilec/Layout/LocalCopy.h"

#include <algorithm>
#include <list>

namespace tilec {

namespace {

void mergeAdjoining(std::vector<Shipper::Run> &runs) {
  std::ranges::sort(runs, {}, &Shipper::Run::destination);
  size_t kept = 0;
  for (const Shipper::Run &run : runs) {
    Shipper::Run *last = kept ? &runs[kept - 1] : nullptr;
    if (last && last->sender == run.sender && last->source + last->bytes == run.source &&
        last->destination + last->bytes == run.destination)
      last->bytes += run.bytes;
    else
      runs[kept++] = run;
  }
  runs.resize(kept);
}

int32_t addReceivers(TransferGroup &group, std::span<const int32_t> tiles) {
  group.receiverTiles.insert(group.receiverTiles.end(), tiles.begin(), tiles.end());
  group.receiverStarts.push_back(int32_t(group.receiverTiles.size()));
  return int32_t(group.receiverStarts.size()) - 2;
}

void shareEqualRuns(TransferGroup &group) {
  auto key = [](const Transfer &t) {
    return std::tuple(t.sender, t.source, t.destination, t.bytes);
  };
  std::ranges::stable_sort(group.transfers, {}, key);
  TransferGroup shared;
  std::vector<int32_t> tiles, previous;
  for (auto next = group.transfers.begin(); next != group.transfers.end(); tiles.swap(previous)) {
    Transfer transfer = *next;
    for (tiles.clear(); next != group.transfers.end() && key(*next) == key(transfer); ++next)
      std::ranges::copy(group.receiversOf(*next), std::back_inserter(tiles));
    std::ranges::sort(tiles);
    transfer.receivers =
        tiles == previous ? shared.transfers.back().receivers : addReceivers(shared, tiles);
    shared.transfers.push_back(transfer);
  }
  group = std::move(shared);
}

} // namespace

Shipper::Shipper(const Target &target, const Layout &holders, int64_t longestRun)
    : target(target), holders(holders), longestRun(longestRun) {}

void Shipper::ship(std::vector<Run> &runs, const std::vector<int32_t> &receivers, MoveBuffer into) {
  mergeAdjoining(runs);
  if (receivers.size() == 1) {
    auto own = std::ranges::stable_partition(
        runs, [&](const Run &run) { return run.sender != receivers[0]; });
    if (!own.empty())
      homecomings.push_back({receivers[0], into, {own.begin(), own.end()}});
    runs.erase(own.begin(), own.end());
  }
  append(groupFor(into), runs, receivers);
}

void Shipper::append(TransferGroup &group, std::span<const Run> runs,
                     std::span<const int32_t> receivers) {
  if (runs.empty())
    return;
  int32_t set = addReceivers(group, receivers), longest = int32_t(longestRun / 8 * 8);
  for (const Run &run : runs)
    for (int32_t done = 0; done < run.bytes; done += longest)
      group.transfers.push_back({run.sender, run.source + done, run.destination + done,
                                 std::min(longest, run.bytes - done), set});
}

void Shipper::copy(const Nest &nest, const std::vector<int32_t> &tiles, MoveBuffer from,
                   MoveBuffer into) {
  Shape key = {from, into, nest.source, nest.destination, nest.runBytes};
  for (const CopyLoop &loop : nest.loops)
    key.insert(key.end(), {loop.count, loop.source, loop.destination});
  auto [entry, isNew] = copies.try_emplace(std::move(key));
  TileCall &call = entry->second;
  if (isNew) {
    call.call = copyCall(nest);
    call.call.reads[0].buffer = from;
    call.call.writes[0].buffer = into;
  }
  call.tiles.insert(call.tiles.end(), tiles.begin(), tiles.end());
}

/// A few local copies would hold up every tile for a whole step. A sender may receive its own
/// multicast, though, so let a tile that has no use for the buffer listen in.
bool Shipper::echoHomecomings() {
  struct Listener {
    int32_t tile;
    /// In each buffer, the end of each run that it already receives, by its start.
    std::array<std::map<int32_t, int32_t>, 2> taken;
  };
  std::vector<bool> busy(target.totalTiles(), false);
  for (int64_t shard = holders.shardCount(); shard-- > 0;)
    for (int32_t tile : holders.tilesOf(holders.shard(shard), target))
      busy[tile] = true;
  std::list<Listener> listeners;
  for (int32_t tile = 0; tile < std::ssize(busy); ++tile)
    if (!busy[tile])
      listeners.push_back({tile, {}});

  // Listeners take turns, since one that had all the echoes would bind the timetable.
  std::vector<int32_t> chosen;
  for (const Homecoming &home : homecomings) {
    size_t buffer = home.into == LandingBuffer;
    auto listener = std::ranges::find_if(listeners, [&](const Listener &candidate) {
      const std::map<int32_t, int32_t> &taken = candidate.taken[buffer];
      return candidate.tile / target.tiles == home.tile / target.tiles &&
             std::ranges::none_of(home.runs, [&](const Run &run) {
               auto after = taken.lower_bound(run.destination + run.bytes);
               return after != taken.begin() && std::prev(after)->second > run.destination;
             });
    });
    if (listener == listeners.end())
      return false;
    for (const Run &run : home.runs)
      listener->taken[buffer][run.destination] = run.destination + run.bytes;
    chosen.push_back(listener->tile);
    listeners.splice(listeners.end(), listeners, listener);
  }
  for (size_t i = 0; i < chosen.size(); ++i) {
    auto [low, high] = std::minmax(chosen[i], homecomings[i].tile);
    append(groupFor(homecomings[i].into), homecomings[i].runs, std::array{low, high});
  }
  return true;
}

void Shipper::copyHomecoming(const Homecoming &home) {
  // Sorted by length and address, the runs of a strided pattern follow one another.
  std::vector<Run> runs = home.runs;
  std::ranges::sort(runs, {}, [](const Run &run) { return std::pair(run.bytes, run.destination); });
  std::vector<Nest> nests;
  for (const Run &run : runs)
    nests.push_back({0, run.source, run.destination, run.bytes});

  auto sameLoop = [](const CopyLoop &a, const CopyLoop &b) {
    return a.count == b.count && a.source == b.source && a.destination == b.destination;
  };
  for (size_t before = 0; before != nests.size();) {
    before = nests.size();
    std::vector<Nest> grouped;
    for (size_t first = 0; first < nests.size();) {
      Nest nest = nests[first];
      CopyLoop loop;
      for (; first + loop.count < nests.size(); ++loop.count) {
        const Nest &next = nests[first + loop.count];
        if (loop.count == 1)
          loop = {1, 0, next.source - nest.source, next.destination - nest.destination};
        if (next.runBytes != nest.runBytes ||
            !std::ranges::equal(next.loops, nest.loops, sameLoop) ||
            next.source != nest.source + loop.count * loop.source ||
            next.destination != nest.destination + loop.count * loop.destination)
          break;
      }
      first += loop.count;
      if (loop.count > 1)
        nest.loops.push_back(loop);
      grouped.push_back(std::move(nest));
    }
    nests = std::move(grouped);
  }
  for (const Nest &nest : nests)
    copy(nest, {home.tile}, SourceBuffer, home.into);
}

void Shipper::pair(TransferGroup &group) const {
  int32_t set = -1;
  bool wholePairs = false;
  for (Transfer &transfer : group.transfers) {
    std::span<const int32_t> tiles = group.receiversOf(transfer);
    if (transfer.receivers != set) {
      set = transfer.receivers;
      wholePairs = target.tiles % 2 == 0 && tiles.size() % 2 == 0;
      for (size_t i = 0; wholePairs && i < tiles.size(); i += 2)
        wholePairs = (tiles[i] ^ 1) == tiles[i + 1];
    }
    int64_t chip = transfer.sender / target.tiles;
    transfer.paired = wholePairs &&
                      (transfer.source | transfer.destination | transfer.bytes) % 8 == 0 &&
                      tiles.front() / target.tiles == chip && tiles.back() / target.tiles == chip;
  }
}

Expansion Shipper::finish(bool shareSources, bool alone) {
  if (!homecomings.empty() && !(alone && echoHomecomings()))
    for (const Homecoming &home : homecomings)
      copyHomecoming(home);

  Expansion expansion;
  for (MoveBuffer into : {DestinationBuffer, LandingBuffer}) {
    TransferGroup &group = groupFor(into);
    if (group.transfers.empty())
      continue;
    if (shareSources)
      shareEqualRuns(group);
    pair(group);
    group.transfers.shrink_to_fit();
    group.sourceBuffer = SourceBuffer;
    group.destinationBuffer = into;
    expansion.groups.push_back(std::move(group));
  }
  for (auto &[key, call] : copies) {
    std::ranges::sort(call.tiles);
    expansion.copies.push_back(std::move(call));
  }
  return expansion;
}

} // namespace tilec
