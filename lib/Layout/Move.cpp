#include "tilec/Layout/Move.h"

#include "Digits.h"

#include <algorithm>

namespace tilec {

namespace {

enum Column : size_t { Destination, Source, Point, Index, Spare, FirstExpression };

/// Adds the bytes for the local positions in `column` to `offset`, and destroys `column`.
void addLocalOffset(Boxes &boxes, size_t column, size_t offset, const Layout &layout,
                    const Storage &storage, size_t axis) {
  int64_t panel = layout.axes[axis].panel;
  bool crossesPanels = panel && layout.axes[axis].block > panel;
  if (crossesPanels)
    divide(boxes, column, panel, Spare);
  for (Box &box : boxes) {
    box.add(offset, column, storage.strides[axis]);
    box.add(offset, Spare, crossesPanels ? storage.panelStrides[axis] : 0);
  }
}

/// Finds one shard's contents: walks its axes through the view, then into the source's layout.
class Tracer {
public:
  Tracer(const Move &move, const Shard &shard)
      : move(move), shard(shard), storage(move.destination.storage()),
        columns(FirstExpression + MapColumns::countFor(move.view)) {}

  Contents trace() {
    Boxes boxes(1, Box(columns));
    addOffsets(boxes[0], move.view, {FirstExpression, Spare});
    for (size_t axis = 0; axis < shard.parts.size(); ++axis) {
      Boxes along = traceAxis(axis), crossed;
      crossed.reserve(boxes.size() * along.size());
      for (const Box &outer : boxes)
        for (const Box &inner : along)
          crossed.push_back(outer.cross(inner));
      boxes = std::move(crossed);
    }
    applyGuards(boxes);
    locateInSource(boxes);

    contents.nests.reserve(boxes.size());
    for (const Box &box : boxes)
      contents.nests.push_back(toNest(box));
    mergePadding();
    return std::move(contents);
  }

private:
  /// Where a row ends in the same way on both sides, its padding moves too, to make whole words.
  int64_t extentToMove(size_t axis) const {
    const Layout &from = move.source, &to = move.destination;
    const IndexMap &view = move.view;
    // Padding that kernels read must then be filled again, which only the least word repays.
    int64_t word = ceilDiv(to.axes[axis].period ? 4 : 8, sizeOf(to.type));
    int64_t extent = product(view.digits[axis]);
    if (extent % word == 0 || move.fromHost || !move.offsets.empty() || !view.guards.empty() ||
        view.digits[axis].size() != 1 || to.order.empty() || to.order.back() != axis ||
        from.order.empty())
      return extent;
    const AxisLayout &cut = from.axes[from.order.back()];
    const Linear &column = view.source[from.order.back()];
    size_t digit = view.firstDigit(axis);
    bool endsAlike = column.steps[digit] == 1 &&
                     std::ranges::count(column.steps, 0) + 1 == std::ssize(column.steps) &&
                     column.offset % word == 0 && column.offset + extent == cut.extent &&
                     (cut.block % word == 0 || cut.block >= cut.extent) &&
                     std::ranges::count_if(
                         view.source, [&](const Linear &index) { return index.steps[digit]; }) == 1;
    return endsAlike ? roundUp(extent, word) : extent;
  }

  Boxes traceAxis(size_t axis) {
    const AxisLayout &cut = move.destination.axes[axis];
    int64_t start = shard.parts[axis] * cut.block;
    // `Source` is not in use yet, so it holds the local position.
    Boxes boxes(1, Box(columns));
    boxes[0].base(Index) = start - (move.offsets.empty() ? 0 : move.offsets[axis]);
    if (cut.chunks > 1) {
      size_t chunk = boxes[0].addLoop(cut.chunks);
      boxes[0].step(chunk, Index) = cut.period;
      boxes[0].step(chunk, Destination) = storage.chunkBytes;
    }
    size_t local =
        boxes[0].addLoop(cut.period ? std::min(cut.block, cut.period - start) : cut.block);
    boxes[0].step(local, Index) = boxes[0].step(local, Source) = 1;

    int64_t extent = product(move.view.digits[axis]), moved = extentToMove(axis);
    Boxes outside = clip(boxes, Index, moved);
    if (cut.period && !outside.empty())
      notePadding(outside, axis);
    if (cut.period && moved > extent)
      noteOverrun(boxes, axis, extent);
    addDigits(boxes, move.view, axis, Index, {FirstExpression, Spare});
    addLocalOffset(boxes, Source, Destination, move.destination, storage, axis);
    for (Box &box : boxes)
      box.clear(Source);
    return boxes;
  }

  void notePadding(Boxes &outside, size_t axis) {
    int64_t acrossOthers = sizeOf(move.destination.type);
    for (size_t other = 0; other < shard.parts.size(); ++other) {
      const AxisLayout &cut = move.destination.axes[other];
      int64_t last = cut.block - 1, panel = cut.panel ? cut.panel : cut.block;
      if (other != axis)
        acrossOthers += last / panel * storage.panelStrides[other] +
                        std::min(last, panel - 1) * storage.strides[other] +
                        (cut.chunks - 1) * storage.chunkBytes;
    }
    addLocalOffset(outside, Source, Destination, move.destination, storage, axis);
    cover(outside, acrossOthers);
  }

  void noteOverrun(Boxes boxes, size_t axis, int64_t extent) {
    Boxes overrun = clip(boxes, Index, extent);
    addLocalOffset(overrun, Source, Destination, move.destination, storage, axis);
    for (Box &box : overrun) {
      for (size_t other = 0; other < shard.parts.size(); ++other) {
        const AxisLayout &cut = move.destination.axes[other];
        int64_t panel = cut.panel ? cut.panel : cut.block;
        for (auto [count, step] : {std::pair(panel, storage.strides[other]),
                                   {ceilDiv(cut.block, panel), storage.panelStrides[other]},
                                   {cut.chunks, storage.chunkBytes}})
          if (other != axis && count > 1)
            box.step(box.addLoop(count), Destination) = step;
      }
      box.clear(Source);
      box.add(Source, Destination, 1);
      contents.overrun.push_back(toNest(box));
    }
  }

  void applyGuards(Boxes &boxes) {
    size_t column = FirstExpression + move.view.source.size();
    for (const Guard &guard : move.view.guards)
      cover(clip(boxes, column++, guard.limit), sizeOf(move.destination.type));
  }

  void cover(const Boxes &boxes, int64_t trailingBytes) {
    for (const Box &box : boxes) {
      auto [low, high] = box.range(Destination);
      contents.padding.push_back({low / 8 * 8, roundUp(high + trailingBytes, 8)});
    }
  }

  /// Another fill costs as much as 1,728 more bytes of this one.
  void mergePadding() {
    std::ranges::sort(contents.padding, {}, &ByteRange::begin);
    std::vector<ByteRange> merged;
    for (ByteRange range : contents.padding)
      if (!merged.empty() && range.begin <= merged.back().end + 1728)
        merged.back().end = std::max(merged.back().end, range.end);
      else
        merged.push_back(range);
    contents.padding = std::move(merged);
  }

  void locateInSource(Boxes &boxes) const {
    const Layout &source = move.source;
    Storage from = source.storage();
    if (move.fromHost) {
      from.strides = rowMajorStrides(source.shape());
      for (int64_t &stride : from.strides)
        stride *= sizeOf(source.type);
    }
    auto peel = [&](size_t column, int64_t divisor, size_t into, int64_t step) {
      divide(boxes, column, divisor, Spare);
      for (Box &box : boxes)
        box.add(into, Spare, step);
    };
    for (size_t axis = 0; axis < source.axes.size(); ++axis) {
      const AxisLayout &cut = source.axes[axis];
      size_t column = FirstExpression + axis;
      if (cut.chunks > 1)
        peel(column, cut.period, Source, from.chunkBytes);
      if (cut.parts() > 1)
        peel(column, cut.block, Point, cut.pointStride);
      addLocalOffset(boxes, column, Source, source, from, axis);
    }
  }

  Nest toNest(const Box &box) const {
    Nest nest{box.base(Point), box.base(Source), box.base(Destination),
              sizeOf(move.destination.type)};
    nest.loops.reserve(box.loops());
    for (size_t loop = 0; loop < box.loops(); ++loop)
      nest.loops.push_back({box.count(loop), box.step(loop, Point), box.step(loop, Source),
                            box.step(loop, Destination)});
    nest.coalesce();
    return nest;
  }

  const Move &move;
  const Shard &shard;
  Storage storage;
  size_t columns;
  Contents contents;
};

} // namespace

Contents contentsOf(const Move &move, const Shard &shard) { return Tracer(move, shard).trace(); }

bool isInPlace(const Move &move, const Shard &shard, const Contents &contents,
               const Target &target) {
  int32_t tile = move.destination.tileOf(shard.point, target);
  auto staysPut = [&](const Nest &nest) {
    return move.source.tileOf(nest.point, target) == tile && nest.source == nest.destination &&
           std::ranges::all_of(nest.loops, [](const CopyLoop &loop) {
             return !loop.point && loop.source == loop.destination;
           });
  };
  return move.offsets.empty() && move.destination.replicas.empty() && contents.padding.empty() &&
         contents.overrun.empty() && std::ranges::all_of(contents.nests, staysPut) &&
         move.destination.bytes() <= move.source.bytes();
}

bool isFree(const Move &move, const Target &target) {
  if (move.offsets.empty() && move.source == move.destination &&
      move.view.isIdentity(move.source.shape()))
    return true;
  for (int64_t number = move.destination.shardCount(); number-- > 0;) {
    Shard shard = move.destination.shard(number);
    if (!isInPlace(move, shard, contentsOf(move, shard), target))
      return false;
  }
  return true;
}

} // namespace tilec
