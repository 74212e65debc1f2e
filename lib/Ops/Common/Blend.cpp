#include "Blend.h"

#include <cfloat>

namespace tilec::ops {

using enum Opcode;

Id finite(ScalarBuilder &b, Id maximum) { return b.apply(Max, maximum, b.number(F32, -FLT_MAX)); }

Id reciprocal(ScalarBuilder &b, Id sum, bool guarded) {
  Id zero = b.number(F32, 0), inverse = b.apply(Div, b.number(F32, 1), sum);
  return guarded ? b.select(b.compare(Equal, sum, zero), zero, inverse) : inverse;
}

Blend blend(ScalarBuilder &b, int64_t parts, ScalarType type, bool guarded) {
  Blend whole{{}, b.input(0, F32), -1};
  for (int64_t part = 1; part < parts; ++part)
    whole.maximum = b.apply(Max, whole.maximum, b.input(2 * part, F32));
  for (int64_t part = 0; part < parts; ++part) {
    Id gap = b.apply(Sub, b.input(2 * part, F32), finite(b, whole.maximum));
    Id weight = whole.weights.emplace_back(parts == 1 ? b.number(F32, 1) : b.apply(Exp, gap));
    Id share = b.apply(Mul, b.input(2 * part + 1, F32), weight);
    whole.sum = part ? b.apply(Add, whole.sum, share) : share;
  }
  Id inverse = reciprocal(b, whole.sum, guarded);
  for (Id &weight : whole.weights)
    weight = b.convert(b.apply(Mul, weight, inverse), type);
  return whole;
}

ScalarProgram weightedSum(int64_t parts, ScalarType type) {
  ScalarBuilder b;
  Id total = -1;
  for (int64_t part = 0; part < parts; ++part) {
    Id term = b.apply(Mul, b.input(2 * part, type), b.input(2 * part + 1, type));
    total = part ? b.apply(Add, total, term) : term;
  }
  return b.finish({total});
}

} // namespace tilec::ops
