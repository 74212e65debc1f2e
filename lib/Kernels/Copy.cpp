#include "tilec/Kernels/Block.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Copy.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilec::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Everything here is inlined: most blocks are small, and passing one by value stalls the processor.

/// Runs of at least `Chunk` bytes. The last chunk overlaps the one before, so there is no tail.
template <int64_t Chunk>
HWY_INLINE void copyInChunks(Block from, Block to, int64_t rows, int64_t bytes) {
  for (int64_t row = 0; row < rows; ++row) {
    const std::byte *source = from.at(row, 0).data;
    std::byte *target = to.at(row, 0).data;
#pragma nounroll
    for (int64_t i = 0; i < bytes - Chunk; i += Chunk)
      std::memmove(target + i, source + i, Chunk);
    std::memmove(target + bytes - Chunk, source + bytes - Chunk, Chunk);
  }
}

HWY_INLINE void copyRuns(Block from, Block to, int64_t rows, int64_t bytes) {
  if (from.rowStride == bytes && to.rowStride == bytes) {
    std::memmove(to.data, from.data, rows * bytes);
  } else if (bytes > 256) {
    for (int64_t row = 0; row < rows; ++row)
      std::memmove(to.at(row, 0).data, from.at(row, 0).data, bytes);
  } else if (bytes >= 32) {
    copyInChunks<32>(from, to, rows, bytes);
  } else if (bytes >= 8) {
    copyInChunks<8>(from, to, rows, bytes);
  } else if (bytes >= 2) {
    copyInChunks<2>(from, to, rows, bytes);
  } else {
    copyInChunks<1>(from, to, rows, bytes);
  }
}

template <typename T>
HWY_INLINE void copyElements(Block from, Block to, int64_t rows, int64_t width) {
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t column = 0; column < width; ++column)
      std::memmove(to.at(row, column).data, from.at(row, column).data, sizeof(T));
}

template <typename T> constexpr int64_t side = 16 / sizeof(T);

/// For rows of at least one vector.
template <typename T>
HWY_INLINE void spreadRows(Block from, Block to, int64_t rows, int64_t width) {
  hn::Full128<T> tag;
  for (int64_t row = 0; row < rows; ++row) {
    T value;
    std::memcpy(&value, from.at(row, 0).data, sizeof(T));
    auto *target = reinterpret_cast<T *>(to.at(row, 0).data);
    for (int64_t i = 0; i < width - side<T>; i += side<T>)
      hn::StoreU(hn::Set(tag, value), tag, target + i);
    hn::StoreU(hn::Set(tag, value), tag, target + width - side<T>);
  }
}

/// A perfect shuffle of n vectors of n values, done log n times, transposes them.
template <typename T> HWY_INLINE void transposeSquare(Block from, Block to) {
  constexpr int64_t n = side<T>;
  hn::Full128<T> tag;
  hn::Vec<decltype(tag)> lines[n], shuffled[n];
#pragma unroll
  for (int64_t i = 0; i < n; ++i)
    lines[i] = hn::LoadU(tag, reinterpret_cast<const T *>(from.at(0, i).data));
#pragma unroll
  for (int64_t round = 1; round < n; round *= 2) {
#pragma unroll
    for (int64_t i = 0; i < n / 2; ++i) {
      shuffled[2 * i] = hn::InterleaveLower(tag, lines[i], lines[i + n / 2]);
      shuffled[2 * i + 1] = hn::InterleaveUpper(tag, lines[i], lines[i + n / 2]);
    }
#pragma unroll
    for (int64_t i = 0; i < n; ++i)
      lines[i] = shuffled[i];
  }
#pragma unroll
  for (int64_t i = 0; i < n; ++i)
    hn::StoreU(lines[i], tag, reinterpret_cast<T *>(to.at(i, 0).data));
}

/// From contiguous columns to contiguous rows, at least a square of each.
template <typename T> HWY_INLINE void transpose(Block from, Block to, int64_t rows, int64_t width) {
  for (int64_t j = 0; j < width; j += side<T>)
    for (int64_t i = 0; i < rows; i += side<T>) {
      int64_t row = std::min(i, rows - side<T>), column = std::min(j, width - side<T>);
      transposeSquare<T>(from.at(row, column), to.at(row, column));
    }
}

template <typename T> HWY_INLINE void copyAs(Block from, Block to, int64_t rows, int64_t width) {
  constexpr int64_t size = sizeof(T);
  if (width == 1 || (to.columnStride != size && to.rowStride == size)) {
    from = from.transposed();
    to = to.transposed();
    std::swap(rows, width);
  }
  if (to.columnStride == size && width > 1) {
    if (from.columnStride == size)
      return copyRuns(from, to, rows, width * size);
    if (from.columnStride == 0 && width >= side<T>)
      return spreadRows<T>(from, to, rows, width);
    if (from.rowStride == size && std::min(rows, width) >= side<T>)
      return transpose<T>(from, to, rows, width);
  }
  copyElements<T>(from, to, rows, width);
}

void copyAny(const Block &from, const Block &to, int64_t rows, int64_t width) {
  switch (sizeOf(to.type)) {
  case 1:
    return copyAs<uint8_t>(from, to, rows, width);
  case 2:
    return copyAs<uint16_t>(from, to, rows, width);
  case 4:
    return copyAs<uint32_t>(from, to, rows, width);
  default:
    return copyAs<uint64_t>(from, to, rows, width);
  }
}

} // namespace
} // namespace tilec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilec {

HWY_EXPORT(copyAny);

void copyBlock(const Block &from, const Block &to, int64_t rows, int64_t width) {
  if (rows > 0 && width > 0)
    HWY_DYNAMIC_DISPATCH(copyAny)(from, to, rows, width);
}

} // namespace tilec
#endif
