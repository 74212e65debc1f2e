#include "tilec/Evaluator/Compare.h"

#include "tilec/Evaluator/Pieces.h"
#include "tilec/Kernels/Scratch.h"
#include "tilec/Support/Numbers.h"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace tilec {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool fitsF32(ScalarType type) { return isFloat(type) && type != ScalarType::F64; }

std::span<const float> floatsOf(const Tensor &tensor, int64_t first, int64_t count) {
  thread_local Scratch scratch;
  auto *values = scratch.get<float>(count);
  loadFloats(rowsOf(tensor, 1).at(first, 0), values, 0, 1, count);
  return {values, values + count};
}

std::vector<double> doublesOf(const Tensor &tensor, int64_t first, int64_t count) {
  if (fitsF32(tensor.type)) {
    std::span<const float> values = floatsOf(tensor, first, count);
    return {values.begin(), values.end()};
  }
  std::vector<double> values(count);
  for (int64_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, rowsOf(tensor, 1).at(first + i, 0).data, sizeOf(tensor.type));
    values[i] = isFloat(tensor.type) ? decodeFloat(tensor.type, bits)
                                     : static_cast<double>(decodeInteger(tensor.type, bits));
  }
  return values;
}

double largestOfPiece(const Tensor &tensor, int64_t first, int64_t count) {
  if (!fitsF32(tensor.type)) {
    double largest = 0;
    for (double value : doublesOf(tensor, first, count))
      largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
    return largest;
  }
  // Magnitudes are ordered as their bits are, and a loop over integers vectorises.
  int32_t largest = 0;
  for (float value : floatsOf(tensor, first, count)) {
    int32_t bits = std::bit_cast<int32_t>(value) & 0x7fffffff;
    largest = std::max(largest, bits < 0x7f800000 ? bits : 0);
  }
  return std::bit_cast<float>(largest);
}

/// Sums over some whole rows.
struct Tally {
  double cross = 0, gotSquares = 0, wantSquares = 0, largestError = 0;
  int64_t saturated = 0, agreeingRows = 0;

  void add(double got, double want) {
    if (std::isfinite(got) && std::isfinite(want)) {
      cross += got * want;
      gotSquares += got * got;
      wantSquares += want * want;
      largestError = std::max(largestError, std::abs(got - want));
    } else if (got != want && !(std::isnan(got) && std::isnan(want))) {
      largestError = infinity;
    }
  }

  void add(const Tally &other) {
    cross += other.cross;
    gotSquares += other.gotSquares;
    wantSquares += other.wantSquares;
    largestError = std::max(largestError, other.largestError);
    saturated += other.saturated;
    agreeingRows += other.agreeingRows;
  }

  double cosine() const {
    if (largestError == 0 || largestError == infinity)
      return largestError == 0;
    return cross == 0 ? 0 : cross / std::sqrt(gotSquares) / std::sqrt(wantSquares);
  }
};

/// A NaN counts as larger than anything.
struct Argmax {
  double value = 0;
  int64_t column = 0;

  void see(double candidate, int64_t at) {
    if (at == 0 || (!std::isnan(value) && !(candidate <= value)))
      *this = {candidate, at};
  }
};

Tally tallyRows(const Tensor &got, const Tensor &want, int64_t begin, int64_t end, int64_t width) {
  bool saturates = got.type == ScalarType::F16 || isF8(got.type);
  double limit = saturates ? decodeFloat(got.type, encodeFloat(got.type, 1e9)) : 0;
  Tally tally;
  Argmax gotBest, wantBest;
  for (int64_t first = begin, column = 0; first < end; first += grainValues) {
    int64_t count = std::min(grainValues, end - first);
    std::vector<double> gots = doublesOf(got, first, count), wants = doublesOf(want, first, count);
    for (int64_t i = 0; i < count; ++i) {
      tally.add(gots[i], wants[i]);
      tally.saturated += saturates && std::abs(gots[i]) == limit;
      gotBest.see(gots[i], column);
      wantBest.see(wants[i], column);
      if (++column == width) {
        tally.agreeingRows += gotBest.column == wantBest.column;
        column = 0;
      }
    }
  }
  return tally;
}

} // namespace

double largestMagnitude(const Tensor &tensor) {
  std::vector<double> largest(tensor.elements() / grainValues + 1);
  forEachPiece(tensor.elements(), 1, [&](int64_t first, int64_t count) {
    largest[first / grainValues] = largestOfPiece(tensor, first, count);
  });
  return std::ranges::max(largest);
}

Comparison compare(const Tensor &got, const Tensor &want) {
  if (got.shape != want.shape)
    fail("cannot compare a tensor of shape {} with one of shape {}", got.shape, want.shape);
  if (got.elements() == 0)
    return {};
  int64_t width = got.shape.empty() ? 1 : got.shape.back(), rows = got.elements() / width;
  int64_t length = ceilDiv(grainValues, width);
  std::vector<Tally> pieces(ceilDiv(rows, length));
  parallelFor(std::ssize(pieces), [&](int64_t piece) {
    int64_t first = piece * length, last = std::min(first + length, rows);
    pieces[piece] = tallyRows(got, want, first * width, last * width, width);
  });

  Tally total;
  for (const Tally &piece : pieces)
    total.add(piece);
  return {total.cosine(), total.largestError, total.saturated,
          static_cast<double>(total.agreeingRows) / static_cast<double>(rows)};
}

} // namespace tilec
