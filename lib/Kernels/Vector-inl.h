// Vectors of f32, and their conversions, with the same results on every target.
// Highway includes this once for each target, so the guard toggles.
#if defined(TILEC_LIB_KERNELS_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEC_LIB_KERNELS_VECTOR_INL_H
#undef TILEC_LIB_KERNELS_VECTOR_INL_H
#else
#define TILEC_LIB_KERNELS_VECTOR_INL_H
#endif

#include "tilec/Support/Numbers.h"

#include <hwy/highway.h>

#include <cmath>
#include <cstring>
#include <limits>

HWY_BEFORE_NAMESPACE();
namespace tilec::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, 16>;
using Floats = hn::Vec<FloatTag>;
constexpr FloatTag f32;
constexpr hn::Rebind<int32_t, FloatTag> i32;
constexpr hn::Rebind<int16_t, FloatTag> i16;
constexpr hn::Rebind<uint16_t, FloatTag> u16;
constexpr hn::Rebind<int8_t, FloatTag> i8;
constexpr hn::Rebind<uint8_t, FloatTag> u8;
using Integers = hn::Vec<decltype(i32)>;
using Halves = hn::Vec<decltype(u16)>;
constexpr int64_t lanes = hn::MaxLanes(f32);
constexpr float infinity = std::numeric_limits<float>::infinity();

HWY_INLINE Floats splat(float value) { return hn::Set(f32, value); }
HWY_INLINE Integers splatBits(int32_t value) { return hn::Set(i32, value); }
HWY_INLINE Floats load(const float *from) { return hn::LoadU(f32, from); }
HWY_INLINE void store(Floats value, float *to) { hn::StoreU(value, f32, to); }

#if HWY_TARGET == HWY_EMU128
// Highway's portable target rounds a multiply-add twice, truncates to f16, and in some versions
// gives 0 for a division by zero.
inline Floats divide(Floats a, Floats b) {
  for (int64_t i = 0; i < lanes; ++i)
    a.raw[i] /= b.raw[i];
  return a;
}
inline Floats fused(Floats a, Floats b, Floats c) {
  for (int64_t i = 0; i < lanes; ++i)
    c.raw[i] = std::fma(a.raw[i], b.raw[i], c.raw[i]);
  return c;
}
inline Floats fromHalves(Halves halves) {
  Floats result;
  for (int64_t i = 0; i < lanes; ++i)
    result.raw[i] = static_cast<float>(decodeFloat(ScalarType::F16, halves.raw[i]));
  return result;
}
inline Halves toHalves(Floats value) {
  Halves result;
  for (int64_t i = 0; i < lanes; ++i) {
    float lane = std::abs(value.raw[i]) >= 65520 ? value.raw[i] * infinity : value.raw[i];
    result.raw[i] = static_cast<uint16_t>(encodeFloat(ScalarType::F16, lane));
  }
  return result;
}
#else
constexpr hn::Rebind<hwy::float16_t, FloatTag> f16;
HWY_INLINE Floats divide(Floats a, Floats b) { return a / b; }
HWY_INLINE Floats fused(Floats a, Floats b, Floats c) { return hn::MulAdd(a, b, c); }
HWY_INLINE Floats fromHalves(Halves halves) { return hn::PromoteTo(f32, hn::BitCast(f16, halves)); }
/// Overflows to an infinity.
HWY_INLINE Halves toHalves(Floats value) { return hn::BitCast(u16, hn::DemoteTo(f16, value)); }
#endif

HWY_INLINE bool allFinite(Floats value) {
  return hn::AllTrue(f32, hn::Abs(value) < splat(infinity));
}

/// Brings finite values into the range of f16.
HWY_INLINE Floats saturateHalf(Floats value) {
  Floats clamped = hn::Min(hn::Max(value, splat(-65504)), splat(65504));
  return hn::IfThenElse(hn::Abs(value) < splat(infinity), clamped, value);
}

/// These two propagate NaN, and put −0 below +0.
HWY_INLINE Floats maximum(Floats a, Floats b) {
  Floats tie = hn::IfThenElse(a == b, hn::And(a, b), a + b);
  return hn::IfThenElse(a > b, a, hn::IfThenElse(b > a, b, tie));
}
HWY_INLINE Floats minimum(Floats a, Floats b) {
  Floats tie = hn::IfThenElse(a == b, hn::Or(a, b), a + b);
  return hn::IfThenElse(a < b, a, hn::IfThenElse(b < a, b, tie));
}

} // namespace tilec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif // TILEC_LIB_KERNELS_VECTOR_INL_H
