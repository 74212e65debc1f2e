#include "tilec/Support/Numbers.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>
#include <limits>

namespace tilec {
namespace {

struct NarrowFloat {
  int mantissaBits, bias;
  uint64_t sign, largest, nan;
};

constexpr NarrowFloat formatOf(ScalarType type) {
  switch (type) {
  case ScalarType::F8E4M3:
    return {3, 8, 0x80, 0x7f, 0x80};
  case ScalarType::F8E5M2:
    return {2, 16, 0x80, 0x7f, 0x80};
  case ScalarType::F16:
    return {10, 15, 0x8000, 0x7bff, 0x7e00};
  default:
    assert(type == ScalarType::BF16);
    return {7, 127, 0x8000, 0x7f7f, 0x7fc0};
  }
}

double powerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

/// The nearest code, as if the format's exponent had no upper limit.
uint64_t roundMagnitude(const NarrowFloat &format, double magnitude) {
  int least = 1 - format.bias;
  int exponent = std::max(static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023, least);
  if (exponent > format.bias)
    return format.largest + 1;
  // Adding 2^52 rounds to a whole number, ties to even. A carry runs on into the exponent.
  double steps = magnitude * powerOfTwo(format.mantissaBits - exponent) + 0x1p52 - 0x1p52;
  return (static_cast<uint64_t>(exponent - least) << format.mantissaBits) +
         static_cast<uint64_t>(steps);
}

} // namespace

uint64_t encodeFloat(ScalarType type, double value) {
  if (type == ScalarType::F64)
    return std::bit_cast<uint64_t>(value);
  if (type == ScalarType::F32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));

  NarrowFloat format = formatOf(type);
  uint64_t sign = std::signbit(value) ? format.sign : 0;
  if (std::isnan(value))
    return sign | format.nan;
  bool mayBeInfinite = type == ScalarType::BF16 || (type == ScalarType::F16 && std::isinf(value));
  uint64_t code = std::min(roundMagnitude(format, std::abs(value)), format.largest + mayBeInfinite);
  return isF8(type) && code == 0 ? 0 : sign | code;
}

double decodeFloat(ScalarType type, uint64_t bits) {
  if (type == ScalarType::F64)
    return std::bit_cast<double>(bits);
  if (type == ScalarType::F32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));

  using Limits = std::numeric_limits<double>;
  NarrowFloat format = formatOf(type);
  double sign = bits & format.sign ? -1 : 1;
  uint64_t code = bits & (format.sign - 1);
  if (isF8(type) && code == 0 && sign < 0)
    return Limits::quiet_NaN();
  if (code > format.largest)
    return std::copysign(code == format.largest + 1 ? Limits::infinity() : Limits::quiet_NaN(),
                         sign);
  uint64_t field = std::max<uint64_t>(code >> format.mantissaBits, 1);
  uint64_t steps = code - ((field - 1) << format.mantissaBits);
  return sign * static_cast<double>(steps) *
         powerOfTwo(static_cast<int>(field) - format.bias - format.mantissaBits);
}

int64_t decodeInteger(ScalarType type, uint64_t bits) {
  if (type == ScalarType::I1)
    return static_cast<int64_t>(bits & 1);
  int unused = 64 - bitWidthOf(type);
  return static_cast<int64_t>(bits << unused) >> unused;
}

uint64_t encodeInteger(ScalarType type, int64_t value) {
  return static_cast<uint64_t>(value) & (~uint64_t{0} >> (64 - bitWidthOf(type)));
}

} // namespace tilec
