#include "WeightKeeper.h"

#include <numeric>

namespace tilec {

/// A spread weight's bytes do not depend on the tiles that will read it.
static WeightImage essenceOf(WeightImage weight) {
  weight.name.clear();
  if (weight.keeping == Keeping::Pinned)
    return weight;
  weight.layout.replicas.clear();
  weight.layout.points = 1;
  for (AxisLayout &axis : weight.layout.axes)
    axis.pointStride = 0;
  return weight;
}

void WeightKeeper::pin(const WeightImage &weight, Resident &resident) {
  resident.pinned = true;
  resident.bytes = std::ssize(weight.layers) * weight.pinnedStride();
  std::map<int32_t, int64_t> offsets;
  for (int64_t number = 0, end = weight.layout.shardCount(); number < end; ++number)
    for (int32_t tile : weight.layout.tilesOf(weight.layout.shard(number), target))
      offsets[tile] = number * resident.bytes;
  for (auto [tile, offset] : offsets) {
    resident.tiles.push_back(tile);
    resident.offsets.push_back(offset);
  }
}

/// On each chip, the tiles that hold least so far.
std::vector<int32_t> WeightKeeper::chooseHolders(const Spread &pieces) const {
  std::vector<int32_t> holders, tiles(target.tiles);
  for (int64_t chip = 0; chip < target.chips; ++chip) {
    int64_t count = llvm::count(pieces.pieceChips, chip);
    std::iota(tiles.begin(), tiles.end(), int32_t(chip * target.tiles));
    // Grids start at tile 0, so the last tiles have least else to send.
    std::ranges::nth_element(tiles, tiles.begin() + count, {},
                             [&](int32_t tile) { return std::pair(load[tile], -tile); });
    holders.insert(holders.end(), tiles.begin(), tiles.begin() + count);
  }
  llvm::sort(holders);
  return holders;
}

const WeightKeeper::Kept &WeightKeeper::keep(const WeightImage &weight) {
  Spread pieces =
      weight.keeping == Keeping::Pinned ? Spread{} : spread(weight.layout, weight.perChip, target);
  for (auto [name, section] : llvm::make_range(sectionsByExpression.equal_range(weight.layers[0])))
    if (essenceOf(image.weights[section]) == essenceOf(weight) && kept[section].pieces == pieces)
      return kept[section];

  sectionsByExpression.emplace(weight.layers[0], kept.size());
  Kept &entry = kept.emplace_back(int32_t(image.weights.size()), -1, pieces, chooseHolders(pieces));
  image.weights.push_back(weight);
  if (weight.keeping == Keeping::Streamed)
    return entry;

  entry.resident = int32_t(image.executable.residents.size());
  Resident &resident = image.executable.residents.emplace_back(weight.name, entry.section);
  if (weight.keeping == Keeping::Pinned) {
    pin(weight, resident);
    return entry;
  }
  resident.bytes = std::ssize(weight.layers) * weight.layout.chunks() * pieces.pieceBytes;
  resident.tiles = entry.holders;
  for (int32_t tile : entry.holders) {
    resident.offsets.push_back(std::ssize(resident.offsets) * resident.bytes);
    load[tile] += resident.bytes;
  }
  return entry;
}

} // namespace tilec
