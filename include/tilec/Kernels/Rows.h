#ifndef TILEC_KERNELS_ROWS_H
#define TILEC_KERNELS_ROWS_H

#include "tilec/Target/Call.h"

/// Arithmetic on one row of f32 values, in place. Each function may read and overwrite up to
/// `paddedWidth` values, and ignores what the padding holds.
namespace tilec {

constexpr int64_t paddedWidth(int64_t width) { return roundUp(width, 16); }

void addRow(float *row, const float *other, int64_t width);
void scaleRow(float *row, float factor, int64_t width);
/// The tanh form.
void geluRow(float *row, int64_t width);
/// For Sum, Max, Min and Product. The order of the operations depends only on the width.
float reduceRow(Combine combine, const float *row, int64_t width);

struct SoftmaxTotals {
  float maximum, sum;
};
/// Gives exp(factor × x − maximum) in the first `valid` columns, and zeros in the rest.
SoftmaxTotals exponentiateRow(float *row, float factor, int64_t valid, int64_t width);

struct Moments {
  float mean, variance;
};
/// Unless `centred`, the mean is taken to be 0, as in an RMS norm.
Moments momentsOf(const float *row, int64_t width, bool centred);
/// `bias` may be null.
void normalizeRow(float *row, Moments moments, float epsilon, const float *gain, const float *bias,
                  int64_t width);

} // namespace tilec

#endif // TILEC_KERNELS_ROWS_H
