#ifndef TILEC_LIB_PLANNER_ROUTER_H
#define TILEC_LIB_PLANNER_ROUTER_H

#include "tilec/Layout/Spread.h"
#include "tilec/Planner/Planner.h"

#include <deque>
#include <unordered_map>

namespace tilec::planner {

using LayoutId = int32_t;
/// A view, and the layouts on either side.
using MoveId = uint64_t;
constexpr LayoutId noLayout = -1;

/// One way to bring an operand to its kernel.
struct PricedRoute {
  Route::Kind kind = Route::Kind::Move;
  LayoutId stage = noLayout;
  /// Over all chunks, without the phases' fixed cost.
  int64_t cycles = 0;
  /// Of those, the ones that each chunk adds to, and the ones on the host's link.
  int64_t chunkCycles = 0, hostCycles = 0;
  int64_t ends = 0, calls = 0;
  /// What it holds on the way, what it holds in the end, and what it holds for good.
  int64_t stageBytes = 0, landingBytes = 0, operandBytes = 0, residentBytes = 0;
  /// Whether it needs the phase before the operation's own, and that one.
  bool earlyPhase = false, latePhase = false;
  /// The move out of a value's own layout, if there is one.
  std::optional<MoveId> move = {};
  int64_t servedIterations = 1;
};

/// Prices moves between layouts, and remembers each answer. Layouts and views go by number.
class Router {
public:
  explicit Router(const Target &target) : target(target) {}

  LayoutId intern(const Layout &layout);
  const Layout &operator[](LayoutId id) const { return entries[id].layout; }
  int64_t bytes(LayoutId id) const { return entries[id].bytes; }
  LayoutId stacked(LayoutId row, int64_t count) { return intern((*this)[row].stacked(count)); }
  int32_t internView(const IndexMap &view, const Shape &offsets);

  PricedRoute direct(int32_t view, LayoutId from, LayoutId to);
  struct Surcharge {
    int64_t cycles = 0, ends = 0;
  };
  /// Prices a move thoroughly from now on, and returns what that adds to its price so far.
  Surcharge check(MoveId move);
  void forgetChecks();
  /// Each way that is not clearly worse than another.
  void addMoves(int32_t view, LayoutId from, LayoutId to, std::vector<PricedRoute> &out);
  /// Past `mostBytes` of a tile, an input arrives in a stage.
  void addHostDeliveries(LayoutId to, int64_t mostBytes, std::vector<PricedRoute> &out);
  /// For a resident value of so many layers that could be kept in any layout.
  void addResidences(LayoutId to, int64_t layers, std::vector<PricedRoute> &out);
  /// The cycles in which the host loads or stores a value.
  int64_t hostCycles(LayoutId id) const;
  PricedRoute pinned(LayoutId to, int64_t layers) const;
  PricedRoute spread(LayoutId to, int64_t layers, bool perChip, bool streamed);

  int64_t hits = 0;

private:
  /// A stage, and the multicast from it.
  struct Stage {
    LayoutId layout;
    MoveCost multicast;
  };
  struct Entry {
    Layout layout;
    int64_t bytes;
    std::optional<std::vector<Stage>> stages = {};
    std::array<std::optional<SpreadCost>, 2> spreads = {};
  };
  struct LayoutHash {
    size_t operator()(const Layout &layout) const { return hashOf(layout); }
  };

  MoveCost costOf(MoveId move, bool isThorough) const;
  const std::vector<Stage> &stagesOf(LayoutId to);
  PricedRoute fromStage(const Stage &stage, LayoutId to) const;

  const Target &target;
  std::deque<Entry> entries;
  std::unordered_map<Layout, LayoutId, LayoutHash> ids;
  std::vector<std::pair<IndexMap, Shape>> views;
  struct Prices {
    MoveCost quick;
    std::optional<MoveCost> thorough = {};
    bool isChecked = false;
  };
  std::unordered_map<MoveId, Prices> prices;
  std::vector<Prices *> checked;
};

} // namespace tilec::planner

#endif // TILEC_LIB_PLANNER_ROUTER_H
