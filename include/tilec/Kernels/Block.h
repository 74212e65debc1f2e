#ifndef TILEC_KERNELS_BLOCK_H
#define TILEC_KERNELS_BLOCK_H

#include "tilec/Support/ScalarType.h"

#include <cstddef>

namespace tilec {

/// Rows of values anywhere in memory. Strides are in bytes, of either sign or 0.
struct Block {
  std::byte *data = nullptr;
  ScalarType type = ScalarType::F32;
  int64_t rowStride = 0, columnStride = 0;

  static Block ofRows(std::byte *data, ScalarType type, int64_t rowStride) {
    return {data, type, rowStride, sizeOf(type)};
  }
  /// `pitch` counts values.
  static Block ofFloats(float *data, int64_t pitch) {
    return ofRows(reinterpret_cast<std::byte *>(data), ScalarType::F32, pitch * 4);
  }

  Block at(int64_t row, int64_t column) const {
    return {data + row * rowStride + column * columnStride, type, rowStride, columnStride};
  }
  Block transposed() const { return {data, type, columnStride, rowStride}; }
  bool hasContiguousRows() const { return columnStride == sizeOf(type); }
};

/// The two sides have types of one size, and either coincide or share no byte.
void copyBlock(const Block &from, const Block &to, int64_t rows, int64_t width);

/// Reads any float type but f64. An f8 value is its code × 2^scale, for a scale in ±64.
void loadFloats(const Block &from, float *to, int64_t pitch, int64_t rows, int64_t width,
                int scale = 0);
/// The reverse, which rounds and saturates as the machine does.
void storeFloats(const float *from, int64_t pitch, const Block &to, int64_t rows, int64_t width,
                 int scale = 0);

} // namespace tilec

#endif // TILEC_KERNELS_BLOCK_H
