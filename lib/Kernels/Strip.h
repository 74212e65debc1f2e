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

/// `saturating` picks the slower way to round to f16, which is needed only if a sum is not finite.
/// It is set when that happens, so that the caller can skip the quick attempt for like strips.
void multiplyStrip(const Strip &strip, bool &saturating);

} // namespace tilec

#endif // TILEC_LIB_KERNELS_STRIP_H
