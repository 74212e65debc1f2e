#include "tilec/Evaluator/Pieces.h"

#include <cstring>

namespace tilec {
namespace {

/// What a walk over a view keeps track of: two byte offsets, and then each guard's value.
enum Track : uint8_t { Source, Target, FirstGuard };

struct Digit {
  int64_t extent = 1;
  /// One for each track.
  Shape steps;
};

/// The digits of a view that is not empty, merged where they can be.
std::vector<Digit> digitsOf(const TensorView &view, const Linear &bytes) {
  Shape extents = view.map.extents(), targetStrides = rowMajorStrides(extents);
  std::vector<Digit> digits;
  for (size_t i = 0; i < extents.size(); ++i) {
    if (extents[i] == 1)
      continue;
    Digit digit{extents[i], {bytes.steps[i], targetStrides[i] * sizeOf(view.source.type)}};
    for (const Guard &guard : view.map.guards)
      digit.steps.push_back(guard.value.steps[i]);
    auto follows = [&](int64_t outer, int64_t inner) { return outer == inner * extents[i]; };
    if (!digits.empty() && std::ranges::equal(digits.back().steps, digit.steps, follows)) {
      digit.extent *= digits.back().extent;
      digits.pop_back();
    }
    digits.push_back(std::move(digit));
  }
  return digits;
}

/// Copies a view in tiles of two of its digits, which suit both the source and the target.
class ViewWriter {
public:
  ViewWriter(const TensorView &view, std::byte *to) : view(view), to(to) {
    Linear bytes = byteOffsets(view);
    origin = {bytes.offset, 0};
    for (const Guard &guard : view.map.guards)
      origin.push_back(guard.value.offset);
    outer = digitsOf(view, bytes);
    outer.insert(outer.begin(), 2, {1, Shape(origin.size())});
    columns = outer.back();
    outer.pop_back();

    int64_t size = sizeOf(view.source.type);
    auto dense = std::ranges::find(outer, size, [](const Digit &d) { return d.steps[Source]; });
    bool transposes = std::abs(columns.steps[Source]) > size && dense != outer.end();
    auto chosen = transposes ? dense : outer.end() - 1;
    rows = *chosen;
    outer.erase(chosen);
    tileColumns = std::min(columns.extent, transposes ? 128 : grainValues);
    tileRows = std::min(rows.extent, grainValues / tileColumns);
  }

  void run() const {
    int64_t tiles = ceilDiv(rows.extent, tileRows) * ceilDiv(columns.extent, tileColumns);
    for (const Digit &digit : outer)
      tiles *= digit.extent;
    forEachPiece(tiles, tileRows * tileColumns, [&](int64_t first, int64_t count) {
      Shape place;
      for (int64_t tile = first; tile < first + count; ++tile)
        writeTile(tile, place);
    });
  }

private:
  static void advance(Shape &place, const Digit &digit, int64_t count) {
    for (size_t track = 0; track < place.size(); ++track)
      place[track] += digit.steps[track] * count;
  }

  void writeTile(int64_t tile, Shape &place) const {
    place = origin;
    auto enter = [&](const Digit &digit, int64_t length) {
      int64_t pieces = ceilDiv(digit.extent, length), first = tile % pieces * length;
      tile /= pieces;
      advance(place, digit, first);
      return std::min(length, digit.extent - first);
    };
    int64_t width = enter(columns, tileColumns), height = enter(rows, tileRows);
    for (size_t i = outer.size(); i-- > 0;)
      enter(outer[i], 1);

    if (view.map.guards.empty())
      return copyBlock(sourceAt(place, 0), targetAt(place), height, width);
    for (int64_t row = 0; row < height; ++row, advance(place, rows, 1))
      writeGuardedRow(place, width);
  }

  void writeGuardedRow(const Shape &place, int64_t width) const {
    int64_t begin = 0, end = width;
    for (size_t i = 0; i < view.map.guards.size(); ++i) {
      int64_t value = place[FirstGuard + i], step = columns.steps[FirstGuard + i];
      int64_t last = view.map.guards[i].limit - 1;
      if (step < 0) {
        value = last - value;
        step = -step;
      }
      if (step > 0) {
        begin = std::max(begin, -floorDiv(value, step));
        end = std::min(end, floorDiv(last - value, step) + 1);
      } else if (value < 0 || value > last) {
        end = 0;
      }
    }
    if (begin >= end)
      begin = end = 0;

    uint64_t bits = view.fill;
    Block fill{reinterpret_cast<std::byte *>(&bits), view.source.type}, target = targetAt(place);
    copyBlock(fill, target, 1, begin);
    if (begin < end)
      copyBlock(sourceAt(place, begin), target.at(0, begin), 1, end - begin);
    copyBlock(fill, target.at(0, end), 1, width - end);
  }

  Block sourceAt(const Shape &place, int64_t column) const {
    return {view.source.data.get() + (place[Source] + column * columns.steps[Source]),
            view.source.type, rows.steps[Source], columns.steps[Source]};
  }
  Block targetAt(const Shape &place) const {
    return Block::ofRows(to + place[Target], view.source.type, rows.steps[Target]);
  }

  const TensorView &view;
  std::byte *to;
  Shape origin;
  std::vector<Digit> outer;
  Digit rows, columns;
  int64_t tileRows, tileColumns;
};

} // namespace

void writeView(const TensorView &view, std::byte *to) {
  if (product(view.map.shape()) > 0)
    ViewWriter(view, to).run();
}

Tensor materialize(const TensorView &view) {
  const Tensor &source = view.source;
  Shape shape = view.map.shape();
  if (view.map.guards.empty() && product(shape) > 0) {
    Linear bytes = byteOffsets(view);
    auto inOrder = [](const Digit &digit) { return digit.steps[Source] == digit.steps[Target]; };
    if (std::ranges::all_of(digitsOf(view, bytes), inOrder))
      return {source.type, shape, {source.data, source.data.get() + bytes.offset}};
  }
  Tensor result = Tensor::allocate(source.type, shape);
  writeView(view, result.data.get());
  return result;
}

Tensor concatenate(std::span<const Tensor> parts, size_t axis) {
  Shape shape = parts.front().shape;
  for (const Tensor &part : parts.subspan(1))
    shape[axis] = checkedAdd(shape[axis], part.shape[axis]);
  Tensor result = Tensor::allocate(parts.front().type, shape);

  int64_t rows = product(std::span(shape).first(axis));
  int64_t inner = product(std::span(shape).subspan(axis + 1));
  Block target = rowsOf(result, shape[axis] * inner);
  for (const Tensor &part : parts) {
    int64_t width = part.shape[axis] * inner;
    forEachPiece(rows, width, [&](int64_t first, int64_t count) {
      copyBlock(rowsOf(part, width).at(first, 0), target.at(first, 0), count, width);
    });
    target = target.at(0, width);
  }
  return result;
}

} // namespace tilec
