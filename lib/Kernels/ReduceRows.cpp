#include "LaneOps.h"
#include "tilec/Kernels/Reduce.h"
#include "tilec/Kernels/Rows.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace tilec {
namespace {

constexpr int64_t pieceWidth = 2048;

/// Halving keeps the error of a sum over millions of values small.
float reduceLongRow(Combine combine, const Block &row, int64_t width, float *piece) {
  if (width <= pieceWidth) {
    loadFloats(row, piece, 0, 1, width);
    return reduceRow(combine, piece, width);
  }
  int64_t half = roundUp(width / 2, 16);
  float halves[paddedWidth(2)] = {reduceLongRow(combine, row, half, piece),
                                  reduceLongRow(combine, row.at(0, half), width - half, piece)};
  return reduceRow(combine, halves, 2);
}

void reduceFloats(Combine combine, const Block &from, const Block &to, int64_t rows,
                  int64_t width) {
  alignas(64) float piece[pieceWidth];
  float totals[pieceWidth / 16];
  int64_t pitch = paddedWidth(std::max<int64_t>(width, 1));
  int64_t batch = std::max<int64_t>(pieceWidth / pitch, 1);
  for (int64_t first = 0; first < rows; first += batch) {
    int64_t count = std::min(batch, rows - first);
    if (width > pieceWidth) {
      totals[0] = reduceLongRow(combine, from.at(first, 0), width, piece);
    } else {
      loadFloats(from.at(first, 0), piece, pitch, count, width);
      for (int64_t row = 0; row < count; ++row)
        totals[row] = reduceRow(combine, piece + row * pitch, width);
    }
    storeFloats(totals, 1, to.at(first, 0), count, 1);
  }
}

template <typename T, typename Op> T fold(const std::byte *row, int64_t width, T total, Op op) {
  for (int64_t i = 0; i < width; ++i) {
    T value;
    std::memcpy(&value, row + i * sizeof(T), sizeof(T));
    total = static_cast<T>(op(total, value));
  }
  return total;
}

template <typename T> T reduceIntegers(Combine combine, const std::byte *row, int64_t width) {
  using Limits = std::numeric_limits<T>;
  switch (combine) {
  case Combine::Sum:
    return fold<T>(row, width, 0, [](uint64_t a, uint64_t b) { return a + b; });
  case Combine::Product:
    return fold<T>(row, width, 1, [](uint64_t a, uint64_t b) { return a * b; });
  case Combine::Max:
    return fold<T>(row, width, Limits::min(), [](T a, T b) { return std::max(a, b); });
  case Combine::Min:
    return fold<T>(row, width, Limits::max(), [](T a, T b) { return std::min(a, b); });
  case Combine::And:
    return fold<T>(row, width, -1, [](T a, T b) { return a & b; });
  default:
    return fold<T>(row, width, 0, [](T a, T b) { return a | b; });
  }
}

} // namespace

void reduceRows(Combine combine, const Block &from, const Block &to, int64_t rows, int64_t width) {
  if (isFloat(from.type) && combine != Combine::And && combine != Combine::Or)
    return reduceFloats(combine, from, to, rows, width);
  // As a signed integer, a true i1 is −1.
  if (from.type == ScalarType::I1 && (combine == Combine::Max || combine == Combine::Min))
    combine = combine == Combine::Max ? Combine::And : Combine::Or;
  withIntegerOf(from.type, [&]<typename T>(T) {
    for (int64_t row = 0; row < rows; ++row) {
      T total = reduceIntegers<T>(combine, from.at(row, 0).data, width);
      if (from.type == ScalarType::I1)
        total &= 1;
      std::memcpy(to.at(row, 0).data, &total, sizeof(T));
    }
  });
}

} // namespace tilec
