#include "WeightKeeper.h"

#include "tilec/Dialect/Graph/State.h"
#include "tilec/Layout/Expansion.h"

#include <numeric>

namespace tilec {

/// A spread weight's bytes do not depend on the tiles that will read it.
static WeightImage essenceOf(WeightImage weight) {
  weight.name.clear();
  if (weight.isInPlace())
    return weight;
  weight.layout.replicas.clear();
  weight.layout.points = 1;
  weight.layout.firstTile = 0;
  for (AxisLayout &axis : weight.layout.axes)
    axis.pointStride = 0;
  return weight;
}

void WeightKeeper::pin(const WeightImage &weight, Resident &resident) {
  resident.pinned = true;
  resident.isState = weight.residence == Residence::State;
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

bool WeightKeeper::startsAsZeros(const WeightImage &weight) const {
  return weight.residence == Residence::State &&
         llvm::all_of(weight.layers, [&](const std::string &name) {
           auto state = symbols.lookup<graph::ExpressionOp>(name);
           return state && splatOf(graph::termOf(state.getValue())) == 0;
         });
}

void WeightKeeper::placeInSpill(const SpillInfo &spill, const llvm::StringMap<size_t> &numbers) {
  Spill &array = image.executable.spills.emplace_back(spill.name, spill.type, spill.elements,
                                                      !spill.state.empty());
  WeightImage start{.name = spill.name, .layers = spill.state, .residence = Residence::State};
  for (auto [row, name] : llvm::enumerate(spill.state)) {
    if (!numbers.contains(name))
      fail("the spill '{}' holds '{}', which is no state", spill.name, name);
    StateInfo info = graph::stateInfoOf(symbols.lookup<graph::ExpressionOp>(name));
    Shape shape = info.view.shape();
    start.view = IndexMap::group(shape, {firstIntegers(shape.size())});
    start.layout = Layout::whole(spill.type, {product(shape)});
    StateTensor &tensor = image.executable.state[numbers.at(name)];
    tensor.spill = int32_t(image.executable.spills.size()) - 1;
    tensor.runs =
        hostRunsTo(start.layout, compose(start.view, info.view).value(), info.port.shape, target);
    tensor.runs[0].address = int64_t(row) * start.pinnedStride();
  }
  if (array.isState && !startsAsZeros(start)) {
    array.section = int32_t(image.weights.size());
    image.weights.push_back(std::move(start));
  }
}

void WeightKeeper::describeState() {
  llvm::StringMap<size_t> numbers;
  for (auto state : module.getOps<graph::ExpressionOp>()) {
    if (!state.getState())
      continue;
    StateInfo info = graph::stateInfoOf(state);
    numbers[state.getName()] = image.executable.state.size();
    StateTensor &tensor =
        image.executable.state.emplace_back(info.port, -1, elementOf(state.getValue()));
    for (const Kept &entry : kept) {
      const WeightImage &group = entry.weight;
      auto position = group.residence == Residence::State
                          ? llvm::find(group.layers, state.getName())
                          : group.layers.end();
      if (position == group.layers.end())
        continue;
      if (tensor.resident >= 0)
        fail("the state '{}' has two layouts", info.port.name);
      tensor.resident = entry.resident;
      tensor.runs = hostRunsTo(group.layout, info.view, info.port.shape, target);
      for (HostRun &run : tensor.runs)
        run.address = (position - group.layers.begin()) * group.pinnedStride();
    }
  }
  for (const SpillInfo &spill : spillsOf(module))
    placeInSpill(spill, numbers);
}

const WeightKeeper::Kept &WeightKeeper::keep(const WeightImage &weight) {
  Spread pieces = weight.isInPlace() ? Spread{} : spread(weight.layout, weight.perChip, target);
  for (auto [name, number] : llvm::make_range(keptByExpression.equal_range(weight.layers[0])))
    if (essenceOf(kept[number].weight) == essenceOf(weight) && kept[number].pieces == pieces)
      return kept[number];

  keptByExpression.emplace(weight.layers[0], kept.size());
  Kept &entry = kept.emplace_back(-1, -1, pieces, chooseHolders(pieces), weight);
  if (!startsAsZeros(weight)) {
    entry.section = int32_t(image.weights.size());
    image.weights.push_back(weight);
  }
  if (weight.residence == Residence::Streamed)
    return entry;

  entry.resident = int32_t(image.executable.residents.size());
  Resident &resident = image.executable.residents.emplace_back(weight.name, entry.section);
  if (weight.isInPlace()) {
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
