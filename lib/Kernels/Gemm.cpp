#include "tilec/Kernels/Gemm.h"

#include "Strip.h"
#include "tilec/Kernels/Scratch.h"

#include <algorithm>

namespace tilec {

/// Gives [width / 16][depth][16].
static const float *packWeights(const Block &right, int64_t depth, int64_t width) {
  thread_local Scratch scratch;
  auto *packed = scratch.get<float>(depth * (width + Strip::width));
  for (int64_t column = 0; column < width; column += Strip::width)
    loadFloats(right.at(0, column), packed + column * depth, Strip::width, depth,
               std::min(Strip::width, width - column));
  return packed;
}

/// A product whose right factor fits the cache.
static void multiplyGroup(const Block &left, const Block &right, const Block &out, int64_t rows,
                          int64_t depth, int64_t width, bool accumulate) {
  const float *weights = packWeights(right, depth, width);
  alignas(64) float leftRows[Strip::maxRows * Strip::leftPitch];
  Strip strip{.left = leftRows, .depth = depth, .accumulate = accumulate};
  bool saturating = false;
  for (int64_t row = 0; row < rows; row += Strip::maxRows) {
    strip.rows = std::min(Strip::maxRows, rows - row);
    loadFloats(left.at(row, 0), leftRows, Strip::leftPitch, strip.rows, depth);
    for (int64_t column = 0; column < width; column += Strip::width) {
      strip.weights = weights + column * depth;
      strip.out = out.at(row, column);
      multiplyStrip(strip, saturating);
    }
  }
}

void multiply(const Block &left, const Block &right, float *out, int64_t pitch, int64_t rows,
              int64_t inner, int64_t width) {
  if (inner == 0)
    for (int64_t row = 0; row < rows; ++row)
      std::fill_n(out + row * pitch, width, 0.F);
  for (int64_t column = 0; column < width; column += Strip::groupWidth)
    for (int64_t k = 0; k < inner; k += Strip::maxDepth)
      multiplyGroup(left.at(0, k), right.at(k, column), Block::ofFloats(out + column, pitch), rows,
                    std::min(Strip::maxDepth, inner - k),
                    std::min(Strip::groupWidth, width - column), k > 0);
}

} // namespace tilec
