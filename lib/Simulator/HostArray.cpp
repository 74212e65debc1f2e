#include "HostArray.h"

#include "tilec/Formats/StoredTensor.h"
#include "tilec/Kernels/Block.h"
#include "tilec/Package/HostBlocks.h"
#include "tilec/Simulator/Ports.h"
#include "tilec/Support/Numbers.h"

#include <cstring>

namespace tilec {
namespace {

/// How many are converted at a time.
constexpr int64_t batchElements = 1 << 16;

/// As the machine converts: f16 saturates, and integers wrap.
Tensor convert(ScalarType type, std::byte *values, ScalarType wanted, Shape shape) {
  using enum ScalarType;
  Tensor result = Tensor::allocate(wanted, std::move(shape));
  int64_t count = result.elements();
  if (count > 0 && type == F32 && wanted != F64) {
    std::vector<float> aligned(count);
    std::memcpy(aligned.data(), values, count * sizeof(float));
    storeFloats(aligned.data(), 0, Block::ofRows(result.data.get(), wanted, 0), 1, count);
  } else if (count > 0 && wanted == F32 && type != F64) {
    loadFloats(Block::ofRows(values, type, 0), result.as<float>(), 0, 1, count);
  } else {
    Instruction conversion{type == I1 ? Opcode::ConvertU : Opcode::Convert, wanted};
    for (int64_t index = 0; index < count; ++index) {
      uint64_t bits = 0;
      std::memcpy(&bits, values + index * sizeOf(type), sizeOf(type));
      bits = evaluate(conversion, {type}, {bits});
      std::memcpy(result.data.get() + index * sizeOf(wanted), &bits, sizeOf(wanted));
    }
  }
  return result;
}

enum class Direction : uint8_t { ToRun, ToTensor };

void copyHostBlock(const HostBlock &block, ScalarType type, std::byte *tensor, std::byte *run,
                   Direction direction) {
  if (product(block.counts) == 0)
    return;
  // The last two axes are one call of copyBlock.
  size_t rank = block.counts.size(), outer = rank - std::min<size_t>(rank, 2);
  auto fromEnd = [&](const Shape &values, size_t back, int64_t otherwise) {
    return back <= rank ? values[rank - back] : otherwise;
  };
  Shape position(outer);
  auto side = [&](std::byte *start, int64_t offset, const Shape &strides) {
    int64_t size = sizeOf(type);
    return Block{start + (offset + advanced(std::span(strides).first(outer), position)) * size,
                 type, fromEnd(strides, 2, 0) * size, fromEnd(strides, 1, 1) * size};
  };
  do {
    Block from = side(tensor, block.tensorOffset, block.tensorStrides);
    Block to = side(run, block.runOffset, block.runStrides);
    if (direction == Direction::ToTensor)
      std::swap(from, to);
    copyBlock(from, to, fromEnd(block.counts, 2, 1), fromEnd(block.counts, 1, 1));
  } while (nextPosition(position, block.counts));
}

/// Between one side of a block and a dense array.
HostBlock denseBlock(int64_t offset, const Shape &counts, const Shape &strides) {
  return {offset, 0, counts, strides, rowMajorStrides(counts)};
}

/// Calls `move` for each batch of the block, with its two sides.
void inBatches(const HostBlock &block, int64_t distance,
               const std::function<void(const HostBlock &array, const HostBlock &run)> &move) {
  splitUntil(block, [&](const HostBlock &part) {
    if (product(part.counts) > batchElements)
      return false;
    move(denseBlock(part.tensorOffset + distance, part.counts, part.tensorStrides),
         denseBlock(part.runOffset, part.counts, part.runStrides));
    return true;
  });
}

Tensor gather(const HostBlock &side, ScalarType type, std::byte *bytes) {
  Tensor values = Tensor::allocate(type, side.counts);
  copyHostBlock(side, type, bytes, values.data.get(), Direction::ToRun);
  return values;
}

void scatter(Tensor values, const HostBlock &side, ScalarType type, std::byte *bytes) {
  if (values.type != type)
    values = convert(values.type, values.data.get(), type, values.shape);
  copyHostBlock(side, type, bytes, values.data.get(), Direction::ToTensor);
}

/// The bits at a flat index of the padded shape.
uint64_t paddedBitsAt(const Tensor &tensor, const Shape &padded, int64_t index) {
  int64_t element = 0, stride = 1;
  for (size_t axis = padded.size(); axis-- > 0; index /= padded[axis]) {
    int64_t position = index % padded[axis];
    if (position >= tensor.shape[axis])
      return 0;
    element += position * stride;
    stride *= tensor.shape[axis];
  }
  return bitsAt(tensor, element);
}

Tensor gatherPadded(const HostBlock &side, const Tensor &tensor, const Shape &padded) {
  Tensor values = Tensor::allocate(tensor.type, side.counts);
  Shape position(side.counts.size());
  std::byte *next = values.data.get();
  do {
    uint64_t bits =
        paddedBitsAt(tensor, padded, side.tensorOffset + advanced(side.tensorStrides, position));
    std::memcpy(next, &bits, sizeOf(tensor.type));
    next += sizeOf(tensor.type);
  } while (nextPosition(position, side.counts));
  return values;
}

HostBlock moved(HostBlock block, int64_t distance) {
  block.tensorOffset += distance;
  return block;
}

} // namespace

void HostArray::checkFits(ScalarType type, std::string_view what) const {
  if (isFloat(type) || type == tensor.type)
    return;
  for (int64_t index = 0, count = tensor.elements(); index < count; ++index)
    if (int64_t value = decodeInteger(tensor.type, bitsAt(tensor, index));
        decodeInteger(type, encodeInteger(type, value)) != value)
      coerce(tensor, type, what); // Throws, and names the value.
}

void HostArray::read(const HostBlock &block, int64_t distance, ScalarType type,
                     std::byte *run) const {
  if (type == tensor.type && !paddedShape)
    return copyHostBlock(moved(block, distance), type, tensor.data.get(), run, Direction::ToRun);
  inBatches(block, distance, [&](const HostBlock &from, const HostBlock &to) {
    scatter(paddedShape ? gatherPadded(from, tensor, *paddedShape)
                        : gather(from, tensor.type, tensor.data.get()),
            to, type, run);
  });
}

void HostArray::write(const HostBlock &block, int64_t distance, ScalarType type,
                      std::byte *run) const {
  if (type == tensor.type)
    return copyHostBlock(moved(block, distance), type, tensor.data.get(), run, Direction::ToTensor);
  inBatches(block, distance, [&](const HostBlock &to, const HostBlock &from) {
    scatter(gather(from, type, run), to, tensor.type, tensor.data.get());
  });
}

} // namespace tilec
