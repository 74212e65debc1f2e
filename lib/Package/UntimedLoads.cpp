#include "UntimedLoads.h"

#include "tilec/Target/Elements.h"
#include "tilec/Target/Timing.h"

#include <algorithm>
#include <utility>

namespace tilec {
namespace {

/// The words that one phase moves through each tile's two sides and each of its elements.
class TileLoads {
public:
  explicit TileLoads(const Target &target)
      : target(target), elements(target), memory{target.memoryBase, target.memoryLimit},
        firstElement(elements.indexOf(memory.begin)),
        columns(firstElementColumn + elements.count() - firstElement), rowOf(target.totalTiles()),
        received(columns) {}

  void add(const Delivery &delivery) {
    const TransferGroup &group = *delivery.group;
    for (const Transfer &transfer : delivery.transfers) {
      int64_t length = timing::untimedLength(target, transfer.bytes, transfer.paired);
      if (transfer.paired && (transfer.sender ^ 1) < std::ssize(rowOf))
        row(transfer.sender ^ 1)[sendColumn] += length;
      int64_t *sender = row(transfer.sender);
      sender[sendColumn] += length;
      received[receiveColumn] += length;
      // An element that only sends, or only receives, is never busier than that side of its tile.
      if (group.sourceBuffer < 0 && group.destinationBuffer < 0) {
        addWords(sender, sourceOf(transfer), transfer.paired);
        addWords(received.data(), destinationOf(transfer), transfer.paired);
      }
    }
    for (int64_t column = 0; column < columns; ++column)
      if (int64_t words = std::exchange(received[column], 0))
        for (int32_t tile : delivery.tiles)
          row(tile)[column] += words;
  }

  Shape byTile() const {
    Shape loads(rowOf.size());
    for (size_t tile = 0; tile < rowOf.size(); ++tile)
      if (rowOf[tile] > 0)
        loads[tile] = std::ranges::max(std::span(table).subspan(rowOf[tile] - 1, columns));
    return loads;
  }

private:
  static constexpr int64_t sendColumn = 0, receiveColumn = 1, firstElementColumn = 2;

  int64_t *row(int32_t tile) {
    if (rowOf[tile] == 0) {
      rowOf[tile] = static_cast<int32_t>(table.size() + 1);
      table.resize(table.size() + columns);
    }
    return &table[rowOf[tile] - 1];
  }

  /// A plan that does not fit is costed too, and may reach outside the memory.
  void addWords(int64_t *loads, ByteRange range, bool paired) const {
    range = {std::max(range.begin, memory.begin), std::min(range.end, memory.end)};
    elements.split(range, [&](int64_t element, int64_t bytes) {
      loads[firstElementColumn + element - firstElement] += bytes >> (paired ? 3 : 2);
    });
  }

  const Target &target;
  ElementMap elements;
  ByteRange memory;
  int64_t firstElement, columns;
  /// One more than where a tile's row starts in `table`, or 0.
  std::vector<int32_t> rowOf;
  Shape table;
  /// What the current delivery adds to the row of each of its tiles.
  Shape received;
};

} // namespace

Shape untimedLoadsByTile(const Target &target, const ExchangeStep &phase) {
  TileLoads loads(target);
  for (const Delivery &delivery : Deliveries(phase))
    loads.add(delivery);
  return loads.byTile();
}

} // namespace tilec
