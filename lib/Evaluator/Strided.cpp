#include "tilec/Evaluator/Strided.h"

#include <algorithm>
#include <optional>

namespace tilec {

Linear byteOffsets(const TensorView &view) {
  Shape strides = rowMajorStrides(view.source.shape);
  Linear bytes{0, Shape(view.map.extents().size())};
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    const Linear &index = view.map.source[axis];
    int64_t stride = strides[axis] * sizeOf(view.source.type);
    bytes.offset += index.offset * stride;
    for (size_t digit = 0; digit < bytes.steps.size(); ++digit)
      bytes.steps[digit] += index.steps[digit] * stride;
  }
  return bytes;
}

TensorView rotateAxes(TensorView view) {
  IndexMap &map = view.map;
  auto rotate = [moved = std::ssize(map.digits.front())](Linear &value) {
    std::ranges::rotate(value.steps, value.steps.begin() + moved);
  };
  std::ranges::for_each(map.source, rotate);
  std::ranges::for_each(map.guards, rotate, &Guard::value);
  std::ranges::rotate(map.digits, map.digits.begin() + 1);
  return view;
}

/// The one stride that does the work of these digits' strides, if there is one.
static std::optional<int64_t> commonStride(const Shape &extents, const int64_t *strides) {
  int64_t stride = 0, covered = 1;
  for (size_t digit = extents.size(); digit-- > 0; covered *= extents[digit]) {
    if (covered == 1)
      stride = strides[digit];
    else if (extents[digit] != 1 && strides[digit] != stride * covered)
      return std::nullopt;
  }
  return covered == 1 ? 0 : stride;
}

Strided Strided::dense(const Tensor &tensor) {
  Shape strides = rowMajorStrides(tensor.shape);
  for (int64_t &stride : strides)
    stride *= sizeOf(tensor.type);
  return {tensor, tensor.data.get(), std::move(strides)};
}

Strided Strided::of(const TensorView &view) {
  if (!view.map.guards.empty())
    return dense(materialize(view));
  Linear bytes = byteOffsets(view);
  Strided result{view.source, view.source.data.get() + bytes.offset, {}};
  const int64_t *steps = bytes.steps.data();
  for (const Shape &axis : view.map.digits) {
    std::optional<int64_t> stride = commonStride(axis, steps);
    if (!stride)
      return dense(materialize(view));
    result.strides.push_back(*stride);
    steps += axis.size();
  }
  return result;
}

Matrices::Matrices(const TensorView &view) {
  Shape shape = view.map.shape();
  rows = shape[shape.size() - 2];
  width = shape.back();
  TensorView split = view;
  if (shape.size() == 3) {
    count = shape[0];
    batchDigits = view.map.digits[0];
    std::vector<Shape> &digits = split.map.digits;
    digits.clear();
    for (int64_t extent : batchDigits)
      digits.push_back({extent});
    digits.insert(digits.end(), view.map.digits.begin() + 1, view.map.digits.end());
  }
  elements = Strided::of(split);
}

Block Matrices::operator[](int64_t batch) const {
  const Shape &strides = elements.strides;
  std::byte *data = elements.data;
  for (size_t digit = batchDigits.size(); digit-- > 0; batch /= batchDigits[digit])
    data += batch % batchDigits[digit] * strides[digit];
  return {data, elements.storage.type, strides[strides.size() - 2], strides.back()};
}

} // namespace tilec
