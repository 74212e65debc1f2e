#include "tilec/Scalar/ScalarProgram.h"
#include "tilec/Support/Error.h"
#include "tilec/Support/Numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace tilec {
namespace {

uint64_t unsignedOf(ScalarType type, uint64_t bits) {
  return encodeInteger(type, static_cast<int64_t>(bits));
}

int64_t signedOf(ScalarType type, uint64_t bits) {
  return type == ScalarType::I1 ? -decodeInteger(type, bits) : decodeInteger(type, bits);
}

uint64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1)
    return 0;
  uint64_t result = 1, square = base;
  for (uint64_t rest = exponent; rest != 0; rest >>= 1, square *= square)
    if (rest & 1)
      result *= square;
  return result;
}

/// The result may have bits above the type's width.
uint64_t integerArithmetic(Opcode opcode, ScalarType type, uint64_t a, uint64_t b) {
  int64_t x = signedOf(type, a), y = signedOf(type, b);
  uint64_t width = bitWidthOf(type);
  using enum Opcode;
  // clang-format off
  switch (opcode) {
  case Add: return a + b;
  case Sub: return a - b;
  case Mul: return a * b;
  case Div: return y == 0 ? 0 : y == -1 ? -a : x / y;
  case Rem: return y == 0 || y == -1 ? 0 : x % y;
  case Neg: return -a;
  case Abs: return x < 0 ? -a : a;
  case Max: return std::max(x, y);
  case Min: return std::min(x, y);
  case Pow: return power(x, y);
  case DivU: return b == 0 ? 0 : a / b;
  case RemU: return b == 0 ? 0 : a % b;
  case MaxU: return std::max(a, b);
  case MinU: return std::min(a, b);
  case And: return a & b;
  case Or: return a | b;
  case Xor: return a ^ b;
  case Shl: return b >= width ? 0 : a << b;
  case Shr: return x >> std::min<uint64_t>(b, 63);
  case ShrU: return b >= width ? 0 : a >> b;
  case PopCount: return std::popcount(a);
  case LeadingZeros: return width - std::bit_width(a);
  case TrailingZeros: return a == 0 ? width : std::countr_zero(a);
  default: fail("'{}' is not defined on {}", nameOf(opcode), nameOf(type));
  }
  // clang-format on
}

double maximum(double a, double b) {
  if (std::isnan(a) || std::isnan(b))
    return std::isnan(a) ? a : b;
  return a > b || (a == b && std::signbit(b)) ? a : b;
}

double minimum(double a, double b) { return -maximum(-a, -b); }

/// In f64, which is wide enough that rounding twice never changes a sum, product, quotient or root.
double floatArithmetic(Opcode opcode, ScalarType type, double a, double b) {
  using enum Opcode;
  // clang-format off
  switch (opcode) {
  case Add: return a + b;
  case Sub: return a - b;
  case Mul: return a * b;
  case Div: return a / b;
  case Rem: return std::fmod(a, b);
  case Neg: return -a;
  case Abs: return std::abs(a);
  case Max: return maximum(a, b);
  case Min: return minimum(a, b);
  case Pow: return std::pow(a, b);
  case MaxNum: return std::isnan(a) ? b : std::isnan(b) ? a : maximum(a, b);
  case MinNum: return std::isnan(a) ? b : std::isnan(b) ? a : minimum(a, b);
  case CopySign: return std::copysign(a, b);
  case Floor: return std::floor(a);
  case Ceil: return std::ceil(a);
  case Trunc: return std::trunc(a);
  case Round: return std::round(a);
  case RoundEven: return std::nearbyint(a);
  case Exp: return std::exp(a);
  case Exp2: return std::exp2(a);
  case ExpM1: return std::expm1(a);
  case Log: return std::log(a);
  case Log2: return std::log2(a);
  case Log10: return std::log10(a);
  case Log1p: return std::log1p(a);
  case Tanh: return std::tanh(a);
  case Sigmoid: return 1 / (1 + std::exp(-a));
  case Sqrt: return std::sqrt(a);
  // Two f32 operations, which vector code can match bit for bit.
  case Rsqrt: return 1 / std::sqrt(static_cast<float>(a));
  case Cbrt: return std::cbrt(a);
  case Erf: return std::erf(a);
  case Erfc: return std::erfc(a);
  case Sin: return std::sin(a);
  case Cos: return std::cos(a);
  case Tan: return std::tan(a);
  case Asin: return std::asin(a);
  case Acos: return std::acos(a);
  case Atan: return std::atan(a);
  case Atan2: return std::atan2(a, b);
  case Sinh: return std::sinh(a);
  case Cosh: return std::cosh(a);
  case Asinh: return std::asinh(a);
  case Acosh: return std::acosh(a);
  case Atanh: return std::atanh(a);
  default: fail("'{}' is not defined on {}", nameOf(opcode), nameOf(type));
  }
  // clang-format on
}

/// Whether an infinite result stands for a finite one that is too large even for f64.
bool overflowed(Opcode opcode, double a, double b) {
  using enum Opcode;
  if (opcode == Pow)
    return std::isfinite(a) && std::isfinite(b) && a != 0;
  return std::isfinite(a) &&
         (opcode == Exp || opcode == Exp2 || opcode == ExpM1 || opcode == Sinh || opcode == Cosh);
}

uint64_t evaluateFloat(Opcode opcode, ScalarType type, double a, double b) {
  double result = floatArithmetic(opcode, type, a, b);
  if (type == ScalarType::F16 && std::isinf(result) && overflowed(opcode, a, b))
    result = std::copysign(std::numeric_limits<double>::max(), result);
  return encodeFloat(type, result);
}

template <typename T> Outcome outcomeOf(T a, T b) {
  return a < b ? Less : a == b ? Equal : a > b ? Greater : Unordered;
}

Outcome compare(ScalarType type, bool asUnsigned, uint64_t a, uint64_t b) {
  if (isFloat(type))
    return outcomeOf(decodeFloat(type, a), decodeFloat(type, b));
  return asUnsigned ? outcomeOf(unsignedOf(type, a), unsignedOf(type, b))
                    : outcomeOf(signedOf(type, a), signedOf(type, b));
}

uint64_t floatToInteger(double value, ScalarType type, bool asUnsigned) {
  uint64_t largest = encodeInteger(type, -1) >> !asUnsigned;
  double bound = std::ldexp(1, bitWidthOf(type) - !asUnsigned);
  if (std::isnan(value) || (asUnsigned && value <= 0))
    return 0;
  if (std::abs(value) >= bound)
    return value > 0 ? largest : largest + 1;
  return asUnsigned ? static_cast<uint64_t>(value)
                    : encodeInteger(type, static_cast<int64_t>(value));
}

template <typename Integer> uint64_t integerToFloat(Integer value, ScalarType type) {
  // By way of f64, a 64-bit integer would be rounded twice.
  return encodeFloat(type, type == ScalarType::F32 ? static_cast<float>(value)
                                                   : static_cast<double>(value));
}

uint64_t convert(ScalarType from, ScalarType to, bool asUnsigned, uint64_t bits) {
  if (isFloat(from)) {
    double value = decodeFloat(from, bits);
    return isFloat(to) ? encodeFloat(to, value) : floatToInteger(value, to, asUnsigned);
  }
  if (isFloat(to))
    return asUnsigned ? integerToFloat(unsignedOf(from, bits), to)
                      : integerToFloat(signedOf(from, bits), to);
  return unsignedOf(to, asUnsigned ? unsignedOf(from, bits) : signedOf(from, bits));
}

} // namespace

uint64_t evaluate(const Instruction &instruction, std::array<ScalarType, 3> argTypes,
                  std::array<uint64_t, 3> argBits) {
  auto [a, b, c] = argBits;
  ScalarType type = instruction.type;
  switch (Opcode opcode = instruction.opcode) {
  case Opcode::Constant:
    return instruction.immediate;
  case Opcode::Compare:
    return (compare(argTypes[0], instruction.immediate & AsUnsigned, a, b) &
            instruction.immediate) != 0;
  case Opcode::Select:
    return a & 1 ? b : c;
  case Opcode::Convert:
  case Opcode::ConvertU:
    return convert(argTypes[0], type, opcode == Opcode::ConvertU, a);
  case Opcode::Bitcast:
    return unsignedOf(type, a);
  default:
    if (isFloat(type))
      return evaluateFloat(opcode, type, decodeFloat(type, a), decodeFloat(type, b));
    return unsignedOf(type,
                      integerArithmetic(opcode, type, unsignedOf(type, a), unsignedOf(type, b)));
  }
}

} // namespace tilec
