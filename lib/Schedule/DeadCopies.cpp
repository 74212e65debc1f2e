#include "Footprint.h"
#include "Rewrites.h"
#include "Usage.h"

#include "tilec/Support/Parallel.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <unordered_map>

namespace tilec::schedule {
namespace {

/// A pattern of more runs is read as its hull, and overwrites nothing.
constexpr int64_t expansionLimit = 1024;
/// Each round follows a chain of dead copies one link back.
constexpr int roundLimit = 8;

/// For each tile, the bytes of one buffer that may still be read. Tiles that have been treated
/// alike share one list of runs, so a call on many tiles is worked out once.
class NeededBytes {
public:
  NeededBytes(int64_t tiles, Runs atEnd) : listOfTile(tiles, 1), lists{{}, std::move(atEnd)} {}

  void apply(Access access, int32_t tile, std::span<const ByteRange> runs) {
    listOfTile[tile] = derive(listOfTile[tile], access, runs);
  }

  void apply(Access access, std::span<const int32_t> tiles, std::span<const ByteRange> runs) {
    forEachList<size_t>(
        tiles, [&](size_t list) { return derive(list, access, runs); },
        [&](int32_t tile, size_t list) { listOfTile[tile] = list; });
  }

  std::vector<int32_t> tilesThatNeed(std::span<const int32_t> tiles, const Pattern &bytes) {
    std::vector<int32_t> needy;
    forEachList<bool>(
        tiles, [&](size_t list) { return bytes.meets(lists[list]); },
        [&](int32_t tile, bool needed) {
          if (needed)
            needy.push_back(tile);
        });
    return needy;
  }

private:
  /// Going backward, a read makes bytes needed and a write ends the need.
  size_t derive(size_t list, Access access, std::span<const ByteRange> runs) {
    Runs next = access == Access::Read ? unite(lists[list], runs) : subtract(lists[list], runs);
    if (next.empty())
      return 0;
    if (next == lists[list])
      return list;
    lists.push_back(std::move(next));
    return lists.size() - 1;
  }

  /// Calls `use` for each tile, with what `compute` gives for its list.
  template <typename Result>
  void forEachList(std::span<const int32_t> tiles, auto compute, auto use) {
    std::unordered_map<size_t, Result> known;
    auto last = known.end();
    for (int32_t tile : tiles) {
      size_t list = listOfTile[tile];
      if (last == known.end() || last->first != list)
        last = known.find(list);
      if (last == known.end())
        last = known.emplace(list, compute(list)).first;
      use(tile, last->second);
    }
  }

  std::vector<size_t> listOfTile;
  /// The first is empty.
  std::vector<Runs> lists;
};

/// A local copy, and the tiles on which it must stay.
struct Narrowing {
  Touch write;
  std::vector<int32_t> tiles;
};

/// Walks backward over the touches of one buffer.
class BufferScan {
public:
  BufferScan(const Program &program, const Target &target, const Usage &usage, int32_t buffer)
      : program(program), usage(usage), buffer(buffer), touches(usage.touchesOf(buffer)),
        whole{0, program.buffers[buffer].bytes}, tileCount(target.totalTiles()) {}

  std::vector<Narrowing> run() {
    auto firstCopy = std::ranges::find_if(touches, [&](const Touch &at) { return isCopy(at); });
    if (firstCopy == touches.end())
      return {};
    // A later run may read any byte of state.
    needed = NeededBytes(tileCount, program.buffers[buffer].resident >= 0 ? Runs{whole} : Runs{});
    filled = std::ranges::any_of(touches, [&](const Touch &touch) {
      return isCopy(touch) && callAt(touch)->call.kernel == Kernel::Fill;
    });

    std::vector<Narrowing> narrowings;
    for (auto touch = touches.end(); touch != firstCopy;) {
      enterRepeatsAround(*--touch);
      if (isCopy(*touch)) {
        const TileCall &copy = *callAt(*touch);
        std::vector<int32_t> tiles = needed.tilesThatNeed(copy.tiles, sweptBytes(*touch).bytes);
        if (tiles.size() < copy.tiles.size())
          narrowings.push_back({*touch, std::move(tiles)});
      }
      if (touch->access == Access::Write && touch != firstCopy && !mayBePassedOver(*touch))
        overwrite(*touch);
      if (reads(*touch))
        read(*touch);
    }
    return narrowings;
  }

private:
  const TileCall *callAt(const Touch &touch) const {
    const auto *compute = std::get_if<ComputeStep>(&program.steps[touch.step]);
    return compute ? &compute->calls[touch.item] : nullptr;
  }

  const TransferGroup *groupAt(const Touch &touch) const {
    const auto *phase = std::get_if<ExchangeStep>(&program.steps[touch.step]);
    return phase ? &phase->groups[touch.item] : nullptr;
  }

  bool isCopy(const Touch &touch) const {
    return touch.access == Access::Write && callAt(touch) && isLocalCopy(callAt(touch)->call);
  }

  bool reads(const Touch &touch) const {
    return touch.access == Access::Read || (callAt(touch) && callAt(touch)->call.accumulate);
  }

  /// A call's operand, over all iterations.
  Footprint sweptBytes(const Touch &touch) const {
    Footprint footprint = footprintOf(callAt(touch)->call, touch.access, touch.operand);
    if (advances(footprint.advance)) {
      footprint.bytes.repeat(usage.countsAround(touch.step), footprint.advance);
      footprint.exact = false;
    }
    return footprint;
  }

  /// Whether a repeat that runs no times may let earlier bytes through to a later read.
  bool mayBePassedOver(const Touch &write) const {
    for (int32_t repeat = usage.repeatAround(write.step); repeat >= 0;
         repeat = usage.repeatAround(repeat))
      if (advances(std::get<RepeatStep>(program.steps[repeat]).advance) &&
          usage.outlivesIteration(buffer, repeat))
        return true;
    return false;
  }

  /// The next iteration may read whatever a repeat reads, unless the buffer lives in one only.
  void enterRepeatsAround(const Touch &touch) {
    for (int32_t repeat = usage.repeatAround(touch.step); repeat >= 0;
         repeat = usage.repeatAround(repeat)) {
      auto isInside = [&](const Touch &other) {
        return usage.spanOf(repeat).holds(usage.momentOf(other));
      };
      if (entered.contains(repeat) || !usage.outlivesIteration(buffer, repeat))
        return;
      entered.insert(repeat);
      for (const Touch &other : touches)
        if (isInside(other) && reads(other))
          read(other);
    }
  }

  void read(const Touch &touch) {
    if (const TileCall *call = callAt(touch)) {
      // Only a fill of padding is likely to lie wholly between the rows of a read.
      Pattern bytes = sweptBytes(touch).bytes;
      Runs runs = bytes.expand(filled ? expansionLimit : 1).value_or(Runs{bytes.hull()});
      needed.apply(Access::Read, call->tiles, runs);
    } else if (const TransferGroup *group = groupAt(touch)) {
      TileRuns runs(*group, Access::Read);
      bool moving = advances(group->sourceAdvance);
      for (int32_t tile = 0; tile < runs.tileLimit(); ++tile)
        if (!runs.on(tile).empty())
          needed.apply(Access::Read, tile, moving ? std::span(&whole, 1) : runs.on(tile));
    } else {
      for (const HostRun &run :
           std::get<HostStep>(program.steps[touch.step]).groups[touch.item].runs)
        needed.apply(Access::Read, run.tile, Runs{{run.address, run.address + run.bytes}});
    }
  }

  void overwrite(const Touch &touch) {
    if (const TileCall *call = callAt(touch)) {
      Footprint footprint = sweptBytes(touch);
      std::optional<Runs> runs = footprint.bytes.expand(filled ? expansionLimit : 1);
      if (footprint.exact && runs)
        needed.apply(Access::Write, call->tiles, *runs);
    } else if (const auto *group = groupAt(touch); group && !advances(group->destinationAdvance)) {
      TileRuns runs(*group, Access::Write);
      for (int32_t tile = 0; tile < runs.tileLimit(); ++tile)
        if (!runs.on(tile).empty())
          needed.apply(Access::Write, tile, runs.on(tile));
    }
  }

  const Program &program;
  const Usage &usage;
  int32_t buffer;
  std::span<const Touch> touches;
  const ByteRange whole;
  int64_t tileCount;
  /// Whether a fill writes the buffer. Strided patterns are worth expanding only then.
  bool filled = false;
  NeededBytes needed{0, {}};
  std::set<int32_t> entered;
};

} // namespace

int64_t dropDeadCopies(Program &program, const Target &target) {
  int64_t dropped = 0;
  std::vector<int32_t> suspects(program.buffers.size());
  std::iota(suspects.begin(), suspects.end(), 0);
  for (int round = 0; round < roundLimit && !suspects.empty(); ++round) {
    Usage usage(program);
    std::vector<std::vector<Narrowing>> found(suspects.size());
    parallelFor(std::ssize(suspects), [&](int64_t index) {
      found[index] = BufferScan(program, target, usage, suspects[index]).run();
    });

    std::set<int32_t> sources;
    for (Narrowing &narrowing : found | std::views::join) {
      auto &step = std::get<ComputeStep>(program.steps[narrowing.write.step]);
      TileCall &copy = step.calls[narrowing.write.item];
      copy.tiles = std::move(narrowing.tiles);
      dropped += copy.tiles.empty();
      for (const Operand &source : copy.call.reads)
        sources.insert(source.buffer);
    }
    suspects.assign(sources.begin(), sources.end());
    tidySteps(program);
  }
  return dropped;
}

} // namespace tilec::schedule
