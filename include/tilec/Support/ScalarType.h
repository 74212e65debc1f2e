#ifndef TILEC_SUPPORT_SCALARTYPE_H
#define TILEC_SUPPORT_SCALARTYPE_H

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace tilec {

/// F64 exists only in files and at ports. Both f8 types are the FNUZ kind.
enum class ScalarType : uint8_t { I1, I8, I16, I32, I64, F8E4M3, F8E5M2, F16, BF16, F32, F64 };

/// Each enum with a text form has an overload of this, indexed by the enum's values.
inline std::span<const std::string_view> enumNames(ScalarType) {
  static constexpr std::string_view names[] = {"i1",     "i8",  "i16",  "i32", "i64", "f8e4m3",
                                               "f8e5m2", "f16", "bf16", "f32", "f64"};
  return names;
}

template <typename Enum> std::string_view nameOf(Enum value) {
  return enumNames(value)[static_cast<size_t>(value)];
}

constexpr int64_t sizeOf(ScalarType type) {
  constexpr std::array<int64_t, 11> sizes = {1, 1, 2, 4, 8, 1, 1, 2, 2, 4, 8};
  return sizes[static_cast<size_t>(type)];
}

/// The bits of a value. An i1 has one, though it is stored as a byte.
constexpr int bitWidthOf(ScalarType type) {
  return type == ScalarType::I1 ? 1 : 8 * static_cast<int>(sizeOf(type));
}

constexpr bool isFloat(ScalarType type) { return type >= ScalarType::F8E4M3; }
constexpr bool isF8(ScalarType type) {
  return type == ScalarType::F8E4M3 || type == ScalarType::F8E5M2;
}

} // namespace tilec

#endif // TILEC_SUPPORT_SCALARTYPE_H
