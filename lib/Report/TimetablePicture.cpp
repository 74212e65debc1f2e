#include "TimetablePicture.h"

#include "tilec/Package/Walk.h"
#include "tilec/Target/Latency.h"
#include "tilec/Target/Timing.h"
#include "tilec/Timetable/Problem.h"

#include <algorithm>

namespace tilec::report {
namespace {

constexpr int64_t columns = 160, mostRows = 32;
/// About the most digits in all of a program's pictures.
constexpr int64_t digitBudget = 1'500'000;

/// The cycles for which one side of a tile is held, in each column.
class Lane {
public:
  explicit Lane(int64_t cyclesPerColumn) : width(cyclesPerColumn) {}

  void hold(int64_t start, int64_t length) {
    for (int64_t column = start / width; column * width < start + length; ++column)
      held.at(column) +=
          std::min(start + length, (column + 1) * width) - std::max(start, column * width);
  }

  std::string digits() const {
    std::string text;
    for (int64_t cycles : held)
      text += static_cast<char>('0' + std::min<int64_t>(9, ceilDiv(9 * cycles, width)));
    text.erase(text.find_last_not_of('0') + 1);
    return text;
  }

private:
  int64_t width;
  std::array<int64_t, columns> held = {};
};

/// Cuts the busy tiles into `count` runs of neighbours, and takes the busiest of each.
std::vector<int32_t> sampleTiles(std::span<const timetable::SideLoads> loads, int64_t count) {
  std::vector<int32_t> busy, sample;
  for (int32_t tile = 0; tile < std::ssize(loads); ++tile)
    if (loads[tile].larger() > 0)
      busy.push_back(tile);
  int64_t size = std::ssize(busy), runs = std::min(count, size);
  for (int64_t run = 0; run < runs; ++run)
    sample.push_back(*std::ranges::max_element(busy.begin() + (run * size / runs),
                                               busy.begin() + ((run + 1) * size / runs), {},
                                               [&](int32_t tile) { return loads[tile].larger(); }));
  return sample;
}

} // namespace

TimetablePicture pictureOf(const Target &target, const ExchangeStep &phase, int64_t makespan,
                           int64_t phases) {
  std::vector<timetable::SideLoads> loads = timetable::loadsByTile({target, phase.groups});
  timetable::SideLoads busiest = std::ranges::max(loads, {}, &timetable::SideLoads::larger);
  TimetablePicture picture{.cyclesPerColumn = ceilDiv(makespan, columns),
                           .isBusiestSending = busiest.sending > busiest.receiving};

  std::vector<int32_t> tiles =
      sampleTiles(loads, std::clamp<int64_t>(digitBudget / (2 * columns * phases), 1, mostRows));
  // One more than there are tiles, for the partner of an odd last one.
  std::vector<int32_t> rowOf(loads.size() + 1, -1);
  for (int32_t row = 0; row < std::ssize(tiles); ++row)
    rowOf[tiles[row]] = row;

  std::vector<Lane> sending(tiles.size(), Lane(picture.cyclesPerColumn)), receiving = sending;
  Latencies latencies(target);
  for (const Delivery &delivery : Deliveries(phase)) {
    std::vector<int32_t> receivers;
    std::ranges::set_intersection(delivery.tiles, tiles, std::back_inserter(receivers));
    for (const Transfer &transfer : delivery.transfers) {
      int64_t length = timing::transferLength(target, transfer.bytes, transfer.paired);
      for (int32_t row :
           {rowOf[transfer.sender], transfer.paired ? rowOf[transfer.sender ^ 1] : -1})
        if (row >= 0)
          sending[row].hold(transfer.start, length);
      for (int32_t tile : receivers)
        receiving[rowOf[tile]].hold(int64_t{transfer.start} +
                                        latencies.between(transfer.sender, tile, transfer.paired),
                                    length);
    }
  }
  for (size_t row = 0; row < tiles.size(); ++row)
    picture.rows.push_back({tiles[row], sending[row].digits(), receiving[row].digits()});
  return picture;
}

} // namespace tilec::report
