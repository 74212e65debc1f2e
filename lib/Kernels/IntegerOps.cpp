// These loops are exact on any processor, and simple enough for the compiler to vectorise.
#include "LaneOps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

namespace tilec {
namespace {

/// Applies a lambda without captures to one or two arrays of `In`.
template <typename Out, typename In, typename Op> LaneOp lanewise(Op) {
  return [](const Lanes &arrays) {
    auto *out = reinterpret_cast<Out *>(arrays.out);
    const auto *a = reinterpret_cast<const In *>(arrays.a);
    [[maybe_unused]] const auto *b = reinterpret_cast<const In *>(arrays.b);
    for (int64_t i = 0, count = arrays.count; i < count; ++i) {
      if constexpr (std::is_invocable_v<Op, In>)
        out[i] = static_cast<Out>(Op()(a[i]));
      else
        out[i] = static_cast<Out>(Op()(a[i], b[i]));
    }
  };
}

template <typename T> LaneOp arithmetic(Opcode opcode) {
  // Unsigned, and no narrower than int, so that it wraps.
  using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  switch (opcode) {
  case Opcode::Add:
    return lanewise<T, T>([](T a, T b) { return Wrapping(a) + Wrapping(b); });
  case Opcode::Sub:
    return lanewise<T, T>([](T a, T b) { return Wrapping(a) - Wrapping(b); });
  case Opcode::Mul:
    return lanewise<T, T>([](T a, T b) { return Wrapping(a) * Wrapping(b); });
  case Opcode::Div:
    return lanewise<T, T>([](T a, T b) { return b == 0 ? 0 : b == -1 ? T(-Wrapping(a)) : a / b; });
  case Opcode::Rem:
    return lanewise<T, T>([](T a, T b) { return b == 0 || b == -1 ? 0 : a % b; });
  case Opcode::And:
    return lanewise<T, T>([](T a, T b) { return a & b; });
  case Opcode::Or:
    return lanewise<T, T>([](T a, T b) { return a | b; });
  case Opcode::Xor:
    return lanewise<T, T>([](T a, T b) { return a ^ b; });
  case Opcode::Max:
    return lanewise<T, T>([](T a, T b) { return std::max(a, b); });
  case Opcode::Min:
    return lanewise<T, T>([](T a, T b) { return std::min(a, b); });
  default:
    return nullptr;
  }
}

template <typename T> void compare(const Lanes &arrays) {
  auto *out = reinterpret_cast<uint8_t *>(arrays.out);
  const auto *a = reinterpret_cast<const T *>(arrays.a);
  const auto *b = reinterpret_cast<const T *>(arrays.b);
  auto outcomes = static_cast<uint32_t>(arrays.immediate);
  for (int64_t i = 0, count = arrays.count; i < count; ++i) {
    uint32_t outcome =
        (a[i] < b[i] ? Less : 0) | (a[i] == b[i] ? Equal : 0) | (a[i] > b[i] ? Greater : 0);
    out[i] = ((outcome == 0 ? uint32_t{Unordered} : outcome) & outcomes) != 0;
  }
}

template <typename T> void select(const Lanes &arrays) {
  auto *out = reinterpret_cast<T *>(arrays.out);
  const auto *condition = reinterpret_cast<const uint8_t *>(arrays.a);
  const auto *b = reinterpret_cast<const T *>(arrays.b);
  const auto *c = reinterpret_cast<const T *>(arrays.c);
  for (int64_t i = 0, count = arrays.count; i < count; ++i) {
    auto mask = static_cast<T>(-(condition[i] & 1));
    out[i] = static_cast<T>((b[i] & mask) | (c[i] & ~mask));
  }
}

template <typename To> To truncateAndSaturate(float value) {
  constexpr auto lowest = static_cast<float>(std::numeric_limits<To>::min());
  if (value >= -lowest)
    return std::numeric_limits<To>::max();
  return std::isnan(value) ? 0 : static_cast<To>(std::max(value, lowest));
}

template <typename To> LaneOp convertTo(ScalarType from, bool asUnsigned) {
  if (from == ScalarType::I1)
    return asUnsigned ? lanewise<To, uint8_t>([](uint8_t a) { return a & 1; })
                      : lanewise<To, uint8_t>([](uint8_t a) { return -(a & 1); });
  return withIntegerOf(from, [&]<typename From>(From) {
    using Unsigned = std::make_unsigned_t<From>;
    return asUnsigned ? lanewise<To, Unsigned>([](Unsigned a) { return a; })
                      : lanewise<To, From>([](From a) { return a; });
  });
}

} // namespace

LaneOp integerOp(Opcode opcode, ScalarType type) {
  bool bitwise = opcode == Opcode::And || opcode == Opcode::Or || opcode == Opcode::Xor;
  if (type == ScalarType::I1 && !bitwise)
    return nullptr;
  return withIntegerOf(type, [&]<typename T>(T) { return arithmetic<T>(opcode); });
}

LaneOp compareOp(ScalarType type, bool asUnsigned) {
  if (type == ScalarType::F32)
    return compare<float>;
  if (type == ScalarType::I1)
    return nullptr;
  return withIntegerOf(type, [&]<typename T>(T) -> LaneOp {
    return asUnsigned ? compare<std::make_unsigned_t<T>> : compare<T>;
  });
}

LaneOp selectOp(ScalarType type) {
  return withIntegerOf(type, []<typename T>(T) -> LaneOp { return select<T>; });
}

LaneOp convertOp(ScalarType from, ScalarType to, bool asUnsigned) {
  if (to == ScalarType::I1 || (from == ScalarType::F32 && asUnsigned))
    return nullptr;
  if (to == ScalarType::F32)
    return convertTo<float>(from, asUnsigned);
  return withIntegerOf(to, [&]<typename To>(To) {
    if (from == ScalarType::F32)
      return lanewise<To, float>([](float a) { return truncateAndSaturate<To>(a); });
    return convertTo<To>(from, asUnsigned);
  });
}

} // namespace tilec
