// Transcendentals within two units in the last place. Highway's own vary by target.
// Highway includes this once for each target, so the guard toggles.
#if defined(TILEC_LIB_KERNELS_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEC_LIB_KERNELS_MATH_INL_H
#undef TILEC_LIB_KERNELS_MATH_INL_H
#else
#define TILEC_LIB_KERNELS_MATH_INL_H
#endif

#include "Vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilec::HWY_NAMESPACE {

/// The coefficients ascend. Those below are minimax fits over the range on which each is used.
template <typename... Rest> HWY_INLINE Floats polynomial(Floats x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0)
    return splat(first);
  else
    return fused(polynomial(x, rest...), x, splat(first));
}

/// ln 2 in two parts. The first is short, so its product with any exponent is exact.
constexpr float ln2High = 0.693359375F, ln2Low = -2.12194440e-4F;

HWY_INLINE Floats exp(Floats x) {
  // Masked scores are common, and some processors are slow to underflow.
  auto vanishes = x < splat(-104);
  x = hn::IfThenZeroElse(vanishes, hn::IfThenElse(x > splat(89), splat(89), x));

  Floats anchor = splat(0x1.8p23F);
  Floats anchored = fused(x, splat(1.44269504F), anchor);
  Floats n = anchored - anchor;
  Floats r = fused(n, splat(-ln2Low), fused(n, splat(-ln2High), x));
  Floats tail = polynomial(r, 0.5F, 0.166665182F, 0.041666206F, 0.00836890284F, 0.00139504741F);
  Floats mantissa = fused(tail, r * r, r) + splat(1);

  // 2^n itself may be out of range, so it is applied in two halves.
  Integers exponent = hn::BitCast(i32, anchored) - hn::BitCast(i32, anchor);
  Integers half = hn::ShiftRight<1>(exponent);
  Floats first = hn::BitCast(f32, hn::ShiftLeft<23>(half + splatBits(127)));
  Floats second = hn::BitCast(f32, hn::ShiftLeft<23>(exponent - half + splatBits(127)));
  return hn::IfThenZeroElse(vanishes, mantissa * first * second);
}

HWY_INLINE Floats log(Floats x) {
  auto subnormal = x < splat(0x1p-126F);
  Integers bits = hn::BitCast(i32, hn::IfThenElse(subnormal, x * splat(0x1p24F), x));
  // x = (1 + f) × 2^n, with 1 + f between √½ and √2.
  Integers exponent = hn::ShiftRight<23>(bits - splatBits(0x3f3504f3));
  Floats f = hn::BitCast(f32, bits - hn::ShiftLeft<23>(exponent)) - splat(1);
  Floats n = hn::ConvertTo(f32, exponent) - hn::IfThenElseZero(subnormal, splat(24));

  // log(1 + f) = 2 atanh s, and 2s = f − sf.
  Floats s = f / (f + splat(2));
  Floats series = s * s * polynomial(s * s, 2.F / 3, 2.F / 5, 2.F / 7, 2.F / 9);
  Floats result = fused(n, splat(ln2High), fused(n, splat(ln2Low), fused(s, series - f, f)));

  result = hn::IfThenElse(x < splat(infinity), result, x);
  result = hn::IfThenElse(x < splat(0), hn::NaN(f32), result);
  return hn::IfThenElse(x == splat(0), splat(-infinity), result);
}

HWY_INLINE Floats tanh(Floats x) {
  Floats a = hn::Abs(x), square = x * x;
  Floats tail = polynomial(square, -0.333332837F, 0.133315146F, -0.0537451431F, 0.0206552185F,
                           -0.00572163006F);
  Floats small = fused(tail * square, a, a);
  Floats large = splat(1) - splat(2) / (exp(a + a) + splat(1));
  return hn::CopySign(hn::IfThenElse(a < splat(0.625F), small, large), x);
}

HWY_INLINE Floats sigmoid(Floats x) {
  Floats decay = exp(hn::Neg(hn::Abs(x)));
  return hn::IfThenElse(x < splat(0), decay, splat(1)) / (decay + splat(1));
}

HWY_INLINE Floats erf(Floats x) {
  Floats a = hn::Abs(x);
  Floats tail = polynomial(x * x, 0.128379166F, -0.37612626F, 0.112836003F, -0.0268544443F,
                           0.00518953521F, -0.000802084105F, 7.8891193e-05F);
  Floats t = hn::IfThenElse(a > splat(4), splat(4), a) - splat(1);
  Floats logErfc = polynomial(t, -1.84960556F, -2.63896751F, -0.84310776F, -0.0415598787F,
                              0.0100375647F, -0.00200134981F, 0.000283564936F, -2.04338994e-05F);
  return hn::CopySign(hn::IfThenElse(a < splat(1), fused(tail, a, a), splat(1) - exp(logErfc)), x);
}

} // namespace tilec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif // TILEC_LIB_KERNELS_MATH_INL_H
