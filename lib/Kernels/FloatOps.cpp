#include "LaneOps.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "FloatOps.cpp"
#include <hwy/foreach_target.h>

#include "Math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilec::HWY_NAMESPACE {
namespace {

// A lone value has just been stored as a scalar, and loading a whole vector over it would stall.

template <Floats (*Op)(Floats)> void unary(const Lanes &arrays) {
  auto *out = reinterpret_cast<float *>(arrays.out);
  const auto *a = reinterpret_cast<const float *>(arrays.a);
  if (arrays.count == 1)
    return store(Op(splat(*a)), out);
  for (int64_t i = 0, count = arrays.count; i < count; i += lanes)
    store(Op(load(a + i)), out + i);
}

template <Floats (*Op)(Floats, Floats)> void binary(const Lanes &arrays) {
  auto *out = reinterpret_cast<float *>(arrays.out);
  const auto *a = reinterpret_cast<const float *>(arrays.a);
  const auto *b = reinterpret_cast<const float *>(arrays.b);
  if (arrays.count == 1)
    return store(Op(splat(*a), splat(*b)), out);
  for (int64_t i = 0, count = arrays.count; i < count; i += lanes)
    store(Op(load(a + i), load(b + i)), out + i);
}

Floats add(Floats a, Floats b) { return a + b; }
Floats subtract(Floats a, Floats b) { return a - b; }
Floats multiply(Floats a, Floats b) { return a * b; }
Floats copySign(Floats a, Floats b) { return hn::CopySign(a, b); }
Floats negate(Floats a) { return hn::Neg(a); }
Floats absolute(Floats a) { return hn::Abs(a); }
Floats sqrt(Floats a) { return hn::Sqrt(a); }
Floats rsqrt(Floats a) { return divide(splat(1), hn::Sqrt(a)); }

/// The portable target loses the sign of a zero result.
Floats floor(Floats a) { return hn::CopySign(hn::Floor(a), a); }
Floats ceil(Floats a) { return hn::CopySign(hn::Ceil(a), a); }
Floats trunc(Floats a) { return hn::CopySign(hn::Trunc(a), a); }

Floats roundEven(Floats a) {
  Floats magnitude = hn::Abs(a), anchor = splat(0x1p23F);
  return hn::IfThenElse(magnitude < anchor, hn::CopySign(magnitude + anchor - anchor, a), a);
}

template <Floats (*Op)(Floats, Floats)> Floats ignoringNaN(Floats a, Floats b) {
  return hn::IfThenElse(hn::IsNaN(a), b, hn::IfThenElse(hn::IsNaN(b), a, Op(a, b)));
}

/// A finite argument must give a finite result, which f16 then saturates.
Floats expOfHalf(Floats a) {
  return exp(hn::IfThenElse(hn::And(a > splat(12), a < splat(infinity)), splat(12), a));
}

LaneOp lookUp(Opcode opcode, ScalarType type) {
  // clang-format off
  switch (opcode) {
  case Opcode::Add:       return binary<add>;
  case Opcode::Sub:       return binary<subtract>;
  case Opcode::Mul:       return binary<multiply>;
  case Opcode::Div:       return binary<divide>;
  case Opcode::Max:       return binary<maximum>;
  case Opcode::Min:       return binary<minimum>;
  case Opcode::MaxNum:    return binary<ignoringNaN<maximum>>;
  case Opcode::MinNum:    return binary<ignoringNaN<minimum>>;
  case Opcode::CopySign:  return binary<copySign>;
  case Opcode::Neg:       return unary<negate>;
  case Opcode::Abs:       return unary<absolute>;
  case Opcode::Floor:     return unary<floor>;
  case Opcode::Ceil:      return unary<ceil>;
  case Opcode::Trunc:     return unary<trunc>;
  case Opcode::RoundEven: return unary<roundEven>;
  case Opcode::Sqrt:      return unary<sqrt>;
  case Opcode::Rsqrt:     return unary<rsqrt>;
  case Opcode::Exp:       return type == ScalarType::F16 ? unary<expOfHalf> : unary<exp>;
  case Opcode::Log:       return unary<log>;
  case Opcode::Tanh:      return unary<tanh>;
  case Opcode::Sigmoid:   return unary<sigmoid>;
  case Opcode::Erf:       return unary<erf>;
  default:                return nullptr;
  }
  // clang-format on
}

} // namespace
} // namespace tilec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilec {

HWY_EXPORT(lookUp);

LaneOp floatOp(Opcode opcode, ScalarType type) {
  return HWY_DYNAMIC_DISPATCH(lookUp)(opcode, type);
}

} // namespace tilec
#endif
