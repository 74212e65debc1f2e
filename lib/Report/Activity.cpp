#include "Activity.h"

#include "tilec/Package/Walk.h"
#include "tilec/Target/Timing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tilec::report {
namespace {

/// The most digits in all of `Activity::levels`.
constexpr int64_t levelBudget = 3'000'000;

/// One side of a tile's exchange.
struct Side {
  int64_t cycles = 0, ends = 0;

  void add(const Side &other) {
    cycles += other.cycles;
    ends += other.ends;
  }
};

struct Traffic {
  Side send, receive;
};

void addTraffic(const Target &target, const Delivery &delivery, std::vector<Traffic> &tiles) {
  Side received;
  for (const Transfer &transfer : delivery.transfers) {
    Side end = {timing::transferLength(target, transfer.bytes, transfer.paired), 1};
    tiles[transfer.sender].send.add(end);
    received.add(end);
    if (int32_t partner = transfer.sender ^ 1; transfer.paired && partner < std::ssize(tiles))
      tiles[partner].send.cycles += end.cycles;
  }
  for (int32_t tile : delivery.tiles)
    tiles[tile].receive.add(received);
}

/// Each tile's longer side. Adds the phase's entries to `tableBytes`.
Shape workOf(const ExchangeStep &phase, const Target &target, Shape &tableBytes) {
  std::vector<Traffic> tiles(tableBytes.size());
  for (const Delivery &delivery : Deliveries(phase))
    addTraffic(target, delivery, tiles);
  Shape work(tiles.size());
  for (size_t tile = 0; tile < tiles.size(); ++tile) {
    const auto &[send, receive] = tiles[tile];
    work[tile] = std::max(send.cycles, receive.cycles);
    if (int64_t ends = send.ends + receive.ends)
      tableBytes[tile] += tableEntryBytes(ends);
  }
  return work;
}

Shape workOf(const ComputeStep &step, const Target &target) {
  Shape work(target.totalTiles());
  for (const TileCall &call : step.calls) {
    int64_t cycles = timing::call(target, call.call);
    for (int32_t tile : call.tiles)
      work[tile] += cycles;
  }
  return work;
}

Shape workOf(const HostStep &step, const Target &target) {
  Shape work(target.totalTiles());
  for (const HostGroup &group : step.groups)
    for (const HostRun &run : group.runs)
      work[run.tile] += run.bytes;
  return work;
}

std::string levelsOf(std::span<const int64_t> work, size_t tilesPerBand) {
  std::string levels;
  int64_t most = work.empty() ? 0 : std::ranges::max(work);
  for (size_t first = 0; most > 0 && first < work.size(); first += tilesPerBand) {
    auto band = work.subspan(first, std::min(tilesPerBand, work.size() - first));
    double mean = std::accumulate(band.begin(), band.end(), 0.0) / static_cast<double>(band.size());
    long level = std::lround(9 * mean / static_cast<double>(most));
    levels += static_cast<char>('0' + (mean > 0 ? std::max(level, 1L) : 0));
  }
  levels.erase(levels.find_last_not_of('0') + 1);
  return levels;
}

} // namespace

Activity activityOf(const Target &target, const Program &program, const ProgramCost &cost) {
  int64_t tiles = target.totalTiles();
  Activity activity;
  activity.tilesPerBand =
      ceilDiv(tiles, std::max<int64_t>(1, levelBudget / (std::ssize(program.steps) + 1)));
  activity.computeCycles.resize(tiles);
  activity.tableBytes.resize(tiles);
  for (size_t index = 0; index < program.steps.size(); ++index) {
    const Step &step = program.steps[index];
    Shape work;
    if (const auto *compute = std::get_if<ComputeStep>(&step)) {
      work = workOf(*compute, target);
      for (int64_t tile = 0; tile < tiles; ++tile)
        activity.computeCycles[tile] += work[tile] * cost.steps[index].iterations;
    } else if (const auto *phase = std::get_if<ExchangeStep>(&step)) {
      work = workOf(*phase, target, activity.tableBytes);
    } else if (const auto *host = std::get_if<HostStep>(&step)) {
      work = workOf(*host, target);
    }
    activity.levels.push_back(levelsOf(work, activity.tilesPerBand));
  }
  return activity;
}

} // namespace tilec::report
