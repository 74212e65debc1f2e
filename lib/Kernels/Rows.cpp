#include "tilec/Kernels/Rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Rows.cpp"
#include <hwy/foreach_target.h>

#include "Math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilec::HWY_NAMESPACE {
namespace {

template <typename Value> HWY_INLINE void assignRow(float *row, int64_t width, Value valueAt) {
  for (int64_t i = 0; i < width; i += lanes)
    store(valueAt(i), row + i);
}

/// Keeps 16 partial results and halves them at the end, whatever the width of a vector.
template <typename Op, typename Value>
HWY_INLINE float foldRow(int64_t width, float identity, Op op, Value valueAt) {
  constexpr int64_t ways = 16 / lanes;
  Floats parts[ways];
  for (Floats &part : parts)
    part = splat(identity);
  int64_t i = 0;
  for (; i + 16 <= width; i += 16)
#pragma unroll
    for (int64_t way = 0; way < ways; ++way)
      parts[way] = op(parts[way], valueAt(i + way * lanes));
#pragma unroll
  for (int64_t way = 0; way < ways; ++way, i += lanes)
    if (i < width)
      parts[way] =
          hn::IfThenElse(hn::FirstN(f32, width - i), op(parts[way], valueAt(i)), parts[way]);

#pragma unroll
  for (int64_t half = ways / 2; half > 0; half /= 2)
#pragma unroll
    for (int64_t way = 0; way < half; ++way)
      parts[way] = op(parts[way], parts[way + half]);
  Floats total = parts[0];
  if (lanes == 8)
    total = op(total, hn::SwapAdjacentBlocks(total));
  total = op(total, hn::Shuffle1032(total));
  return hn::GetLane(op(total, hn::Shuffle2301(total)));
}

template <typename Value> HWY_INLINE float sumRow(int64_t width, Value valueAt) {
  return foldRow(width, 0, [](Floats a, Floats b) { return a + b; }, valueAt);
}

void add(float *row, const float *other, int64_t width) {
  assignRow(row, width, [&](int64_t i) { return load(row + i) + load(other + i); });
}

void scale(float *row, float factor, int64_t width) {
  assignRow(row, width, [&](int64_t i) { return load(row + i) * splat(factor); });
}

void gelu(float *row, int64_t width) {
  // (1 + tanh u) / 2 is 1 / (1 + exp(−2u)), which does not cancel for negative u.
  constexpr double linear = -2 * 0.7978845608028654, cubic = linear * 0.044715;
  assignRow(row, width, [&](int64_t i) {
    Floats x = load(row + i);
    Floats exponent = x * fused(x * x, splat(float(cubic)), splat(float(linear)));
    return x / (exp(exponent) + splat(1));
  });
}

float reduce(Combine combine, const float *row, int64_t width) {
  auto valueAt = [&](int64_t i) { return load(row + i); };
  switch (combine) {
  case Combine::Max:
    return foldRow(width, -infinity, [](Floats a, Floats b) { return maximum(a, b); }, valueAt);
  case Combine::Min:
    return foldRow(width, infinity, [](Floats a, Floats b) { return minimum(a, b); }, valueAt);
  case Combine::Product:
    return foldRow(width, 1, [](Floats a, Floats b) { return a * b; }, valueAt);
  default:
    return sumRow(width, valueAt);
  }
}

SoftmaxTotals exponentiate(float *row, float factor, int64_t valid, int64_t width) {
  auto scaledAt = [&](int64_t i) { return load(row + i) * splat(factor); };
  SoftmaxTotals totals = {
      foldRow(valid, -infinity, [](Floats a, Floats b) { return maximum(a, b); }, scaledAt), 0};
  if (totals.maximum == -infinity)
    valid = 0;
  assignRow(row, valid, [&](int64_t i) { return exp(scaledAt(i) - splat(totals.maximum)); });
  totals.sum = sumRow(valid, [&](int64_t i) { return load(row + i); });
  if (valid < width)
    std::memset(row + valid, 0, (width - valid) * sizeof(float));
  return totals;
}

Moments moments(const float *row, int64_t width, bool centred) {
  auto count = static_cast<float>(width);
  float mean = centred ? sumRow(width, [&](int64_t i) { return load(row + i); }) / count : 0;
  float squares = sumRow(width, [&](int64_t i) {
    Floats deviation = load(row + i) - splat(mean);
    return deviation * deviation;
  });
  return {mean, squares / count};
}

void normalize(float *row, Moments given, float epsilon, const float *gain, const float *bias,
               int64_t width) {
  Floats inverse = divide(splat(1), hn::Sqrt(splat(given.variance + epsilon)));
  assignRow(row, width, [&](int64_t i) {
    Floats value = (load(row + i) - splat(given.mean)) * inverse * load(gain + i);
    return bias ? value + load(bias + i) : value;
  });
}

} // namespace
} // namespace tilec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilec {

HWY_EXPORT(add);
HWY_EXPORT(scale);
HWY_EXPORT(gelu);
HWY_EXPORT(reduce);
HWY_EXPORT(exponentiate);
HWY_EXPORT(moments);
HWY_EXPORT(normalize);

void addRow(float *row, const float *other, int64_t width) {
  HWY_DYNAMIC_DISPATCH(add)(row, other, width);
}

void scaleRow(float *row, float factor, int64_t width) {
  HWY_DYNAMIC_DISPATCH(scale)(row, factor, width);
}

void geluRow(float *row, int64_t width) { HWY_DYNAMIC_DISPATCH(gelu)(row, width); }

float reduceRow(Combine combine, const float *row, int64_t width) {
  return HWY_DYNAMIC_DISPATCH(reduce)(combine, row, width);
}

SoftmaxTotals exponentiateRow(float *row, float factor, int64_t valid, int64_t width) {
  return HWY_DYNAMIC_DISPATCH(exponentiate)(row, factor, valid, width);
}

Moments momentsOf(const float *row, int64_t width, bool centred) {
  return HWY_DYNAMIC_DISPATCH(moments)(row, width, centred);
}

void normalizeRow(float *row, Moments moments, float epsilon, const float *gain, const float *bias,
                  int64_t width) {
  HWY_DYNAMIC_DISPATCH(normalize)(row, moments, epsilon, gain, bias, width);
}

} // namespace tilec
#endif
