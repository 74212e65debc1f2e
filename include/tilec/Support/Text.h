#ifndef TILEC_SUPPORT_TEXT_H
#define TILEC_SUPPORT_TEXT_H

#include "tilec/Support/ScalarType.h"

#include <optional>
#include <string>

namespace tilec {

/// "1,234,567"
std::string withCommas(int64_t value);
/// "512 bytes", "12.3 kB", "852 MB": three digits, in powers of ten.
std::string humanBytes(int64_t bytes);
/// "850 ns", "12.3 µs", "5.41 ms", "2.00 s"
std::string humanSeconds(double seconds);
/// "1 tile", "1,472 tiles"
std::string countOf(int64_t count, std::string_view noun);
/// "4x128xf32", or "f32" for rank 0.
std::string typeText(std::span<const int64_t> shape, ScalarType type);

/// Text from a file, made safe for a terminal: valid UTF-8 with no control characters.
std::string printable(std::string_view text);

/// The inverse of `nameOf`.
template <typename Enum> std::optional<Enum> parseEnum(std::string_view name) {
  std::span<const std::string_view> names = enumNames(Enum{});
  for (size_t value = 0; value < names.size(); ++value)
    if (names[value] == name)
      return static_cast<Enum>(value);
  return std::nullopt;
}

} // namespace tilec

#endif // TILEC_SUPPORT_TEXT_H
