#ifndef TILEC_LIB_KERNELS_STRIP_H
#define TILEC_LIB_KERNELS_STRIP_H

#include "Lookahead.h"
#include "tilec/Kernels/Block.h"

namespace tilec {

/// The innermost piece of every product: a few rows by one column panel, from factors in f32.
struct Strip {
  static constexpr int64_t width = 16;
  /// These keep the left factor in the first-level cache.
  static constexpr int64_t maxRows = 24, maxDepth = 256;
  /// Not a power of two, so that rows fall in different cache sets.
  static constexpr int64_t leftPitch = maxDepth + 16;
  /// The columns whose weights, at `maxDepth`, stay in the second-level cache.
  static constexpr int64_t groupWidth = 256;

  /// [rows][leftPitch]
  const float *left = nullptr;
  /// [depth][width]
  const float *weights = nullptr;
  /// f16 or f32, with contiguous rows.
  Block out;
  int64_t rows = 0, depth = 0;
  /// An f16 sum is rounded after each so many products. It divides `depth`.
  int64_t panelDepth = 0;
  bool accumulate = false;
  /// If set, it takes a step for each panel of each few rows.
  Lookahead *lookahead = nullptr;
};

/// The weights of a strip as a tile stores them: panels along K, each with 32 bytes a column.
struct StoredStrip {
  static constexpr int64_t columnBytes = 32;

  /// The first panel's columns from 0, and those from 8. Narrow panels have these apart.
  std::array<const std::byte *, 2> halves = {};
  ScalarType type = ScalarType::F32;
  int scale = 0;
  int64_t panels = 0, panelBytes = 0;
  /// If set, it takes a step for each panel.
  Lookahead *lookahead = nullptr;
};

/// Writes the weights as `Strip` has them.
void unpackStrip(const StoredStrip &stored, float *weights);

/// One row uses each weight once, so it takes them as they are stored, and at any depth.
void multiplyOneRow(const Strip &strip, const StoredStrip &weights);

/// `saturating` picks the slower way to round to f16, which is needed only if a sum is not finite.
/// It is set when that happens, so that the caller can skip the quick attempt for like strips.
void multiplyStrip(const Strip &strip, bool &saturating);

} // namespace tilec

#endif // TILEC_LIB_KERNELS_STRIP_H
