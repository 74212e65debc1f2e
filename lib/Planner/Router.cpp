#include "Router.h"

#include "tilec/Planner/Weights.h"
#include "tilec/Target/Timing.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tilec::planner {

namespace {

constexpr int layoutBits = 24;

/// `layout` without replicas, and with each shard cut into about `pieces` contiguous stretches.
Layout cutInto(Layout layout, int64_t pieces, const Target &target) {
  // Axes that cross chips stay outermost, so that the multicast stays on its chip.
  Shape gridOrder = firstIntegers(layout.axes.size());
  std::ranges::stable_sort(gridOrder, std::greater(), [&](int64_t axis) {
    const AxisLayout &cut = layout.axes[axis];
    return cut.pointStride * cut.parts() > target.tiles ? cut.pointStride : 0;
  });

  std::vector<bool> visited(layout.axes.size(), false);
  for (int64_t axis : Shape(layout.order)) {
    AxisLayout &cut = layout.axes[axis];
    // A tile holds its piece of every chunk, so with many of them a whole panel is too much.
    if (visited[axis] && pieces > 1 && layout.serial && axis != layout.order.back()) {
      cut.block =
          std::max<int64_t>(1, std::exchange(cut.panel, 0) / std::bit_floor(uint64_t(pieces)));
      layout.order.erase(std::ranges::find(layout.order, axis));
    }
    if (visited[axis] || pieces == 1)
      break;
    visited[axis] = true;
    int64_t unit = cut.panel                     ? cut.panel
                   : axis == layout.order.back() ? 8 / sizeOf(layout.type)
                                                 : 1;
    int64_t units = ceilDiv(cut.block, unit);
    cut.block = unit * ceilDiv(units, pieces);
    pieces = std::max<int64_t>(1, pieces / units);
  }
  layout.replicas.clear();
  layout.serial = false;
  layout.points = 1;
  for (size_t i = gridOrder.size(); i-- > 0;) {
    AxisLayout &cut = layout.axes[gridOrder[i]];
    cut.pointStride = cut.parts() > 1 ? layout.points : 0;
    layout.points *= cut.parts();
  }
  return layout;
}

/// More pieces shorten the move to the stage, and lengthen the multicast from it.
std::vector<Layout> stagesFor(const Layout &layout, const Target &target) {
  int64_t tiles = layout.points > target.tiles ? target.totalTiles() : target.tiles;
  int64_t most = tiles / layout.shardCount(), bytes = layout.storage().chunkBytes;
  std::vector<Layout> stages;
  for (int64_t pieceBytes : {64, 256, 1024, 2048, 4096}) {
    if (pieceBytes < 1024 && !layout.serial && (bytes > 4096 || pieceBytes > 64))
      continue;
    for (int64_t pieces = std::clamp<int64_t>(bytes / pieceBytes, 1, most);;
         pieces -= 1 + pieces / 16) {
      Layout stage = cutInto(layout, pieces, target);
      if (stage.points > tiles)
        continue;
      if (!std::ranges::count(stages, stage))
        stages.push_back(std::move(stage));
      break;
    }
  }
  return stages;
}

} // namespace

LayoutId Router::intern(const Layout &layout) {
  auto [entry, isNew] = ids.try_emplace(layout, LayoutId(entries.size()));
  if (isNew)
    entries.push_back({layout, layout.bytes()});
  return entry->second;
}

int32_t Router::internView(const IndexMap &view, const Shape &offsets) {
  std::pair key(view, offsets);
  auto found = std::ranges::find(views, key);
  if (found == views.end())
    found = views.insert(found, std::move(key));
  return int32_t(found - views.begin());
}

MoveCost Router::costOf(MoveId move, bool isThorough) const {
  constexpr MoveId mask = (1 << layoutBits) - 1;
  const auto &[view, offsets] = views[move >> 2 * layoutBits];
  return estimate(
      {entries[move >> layoutBits & mask].layout, view, entries[move & mask].layout, offsets},
      target, isThorough);
}

Router::Surcharge Router::check(MoveId move) {
  Prices &known = prices.at(move);
  if (std::exchange(known.isChecked, true))
    return {};
  checked.push_back(&known);
  if (!known.thorough)
    known.thorough = costOf(move, /*isThorough=*/true);
  return {known.thorough->cycles() - known.quick.cycles(), known.thorough->ends - known.quick.ends};
}

void Router::forgetChecks() {
  for (Prices *known : std::exchange(checked, {}))
    known->isChecked = false;
}

PricedRoute Router::direct(int32_t view, LayoutId from, LayoutId to) {
  MoveId move = (MoveId(view) << layoutBits | MoveId(from)) << layoutBits | MoveId(to);
  auto [entry, isNew] = prices.try_emplace(move);
  Prices &known = entry->second;
  hits += !isNew;
  if (isNew)
    known.quick = costOf(move, /*isThorough=*/false);
  const MoveCost &cost = known.isChecked ? *known.thorough : known.quick;
  return {.cycles = cost.cycles(),
          .ends = cost.ends,
          .calls = cost.calls,
          .landingBytes = cost.landingBytes,
          .operandBytes = cost.free ? 0 : bytes(to),
          .latePhase = cost.load > 0,
          .move = move};
}

const std::vector<Router::Stage> &Router::stagesOf(LayoutId to) {
  std::optional<std::vector<Stage>> &stages = entries[to].stages;
  if (stages)
    return *stages;
  stages.emplace();
  Layout chunk = (*this)[to].firstChunk();
  IndexMap identity = IndexMap::identity(chunk.shape());
  for (const Layout &stage : stagesFor((*this)[to], target))
    stages->push_back({intern(stage), estimate({stage.firstChunk(), identity, chunk}, target)});
  return *stages;
}

PricedRoute Router::fromStage(const Stage &stage, LayoutId to) const {
  return {.stage = stage.layout,
          .cycles = (*this)[to].chunks() * stage.multicast.cycles(),
          .chunkCycles = (*this)[to].chunks() * stage.multicast.cycles(),
          .ends = stage.multicast.ends,
          .calls = stage.multicast.calls,
          .stageBytes = bytes(stage.layout),
          .landingBytes = stage.multicast.landingBytes,
          .operandBytes = bytes(to),
          .latePhase = true};
}

void Router::addMoves(int32_t view, LayoutId from, LayoutId to, std::vector<PricedRoute> &out) {
  const Layout &layout = (*this)[to];
  int64_t toBeat = INT64_MAX;
  if (!layout.serial) {
    out.push_back(direct(view, from, to));
    toBeat = out.back().cycles + out.back().ends + out.back().landingBytes / 8;
    if (layout.replicas.empty())
      return;
  }
  for (const Stage &stage : stagesOf(to)) {
    PricedRoute whole = fromStage(stage, to);
    if (whole.cycles + whole.ends + timing::exchange(0) >= toBeat)
      continue;
    PricedRoute first = direct(view, from, stage.layout);
    whole.cycles += first.cycles;
    whole.ends += first.ends;
    whole.calls += first.calls;
    whole.landingBytes += first.landingBytes;
    whole.earlyPhase = first.latePhase;
    whole.move = first.move;
    out.push_back(whole);
  }
}

void Router::addHostDeliveries(LayoutId to, int64_t mostBytes, std::vector<PricedRoute> &out) {
  const Layout &layout = (*this)[to];
  if (layout.replicas.empty() && !layout.serial && bytes(to) <= mostBytes)
    return out.push_back({.kind = Route::Kind::Host, .operandBytes = bytes(to)});
  for (const Stage &stage : stagesOf(to))
    out.emplace_back(fromStage(stage, to)).kind = Route::Kind::Host;
}

void Router::addResidences(LayoutId to, int64_t layers, std::vector<PricedRoute> &out) {
  if ((*this)[to].replicas.empty() && !(*this)[to].serial)
    out.push_back({.residentBytes = bytes(to) * layers});
  for (const Stage &stage : stagesOf(to)) {
    PricedRoute &way = out.emplace_back(fromStage(stage, to));
    way.residentBytes = std::exchange(way.stageBytes, 0) * layers;
  }
}

int64_t Router::hostCycles(LayoutId id) const {
  const Layout &layout = (*this)[id];
  int64_t chips = layout.points > target.tiles ? target.chips : 1;
  return timing::host(target, bytes(id) * ceilDiv(layout.shardCount(), chips), bytes(id));
}

PricedRoute Router::pinned(LayoutId to, int64_t layers) const {
  return {.kind = Route::Kind::Pinned, .residentBytes = roundUp(bytes(to), 32) * layers};
}

PricedRoute Router::spread(LayoutId to, int64_t layers, bool perChip, bool streamed) {
  const Layout &layout = (*this)[to];
  perChip = isCopiedPerChip(layout, perChip);
  std::optional<SpreadCost> &cost = entries[to].spreads[perChip];
  if (!cost)
    cost = estimateSpread(layout, perChip, target);
  PricedRoute way{.kind = streamed ? Route::Kind::Streamed : Route::Kind::Spread,
                  .cycles = layout.chunks() * cost->move.cycles(),
                  .ends = cost->move.ends,
                  .operandBytes = bytes(to),
                  .latePhase = true};
  if (streamed) {
    way.hostCycles = layout.chunks() * timing::host(target, cost->chipBytes, cost->pieceBytes);
    way.cycles += way.hostCycles;
    way.stageBytes = cost->pieceBytes;
  } else {
    // Small weights take turns on the tiles, but one tile must hold a whole piece.
    int64_t even = ceilDiv(cost->chipBytes, target.tiles);
    way.residentBytes = layers * layout.chunks() * (even + (cost->pieceBytes - even) / 8);
  }
  return way;
}

} // namespace tilec::planner
