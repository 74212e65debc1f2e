#include "tilec/Support/Text.h"

#include <fmt/core.h>

#include <cmath>

namespace tilec {
namespace {

/// Three digits, in the first of the units (each 1000 of the one before) that keeps them below
/// 1000.
std::string scaled(double value, std::span<const std::string_view> units) {
  size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit)
    value /= 1000;
  int decimals = unit == 0 ? 0 : (std::abs(value) < 99.95) + (std::abs(value) < 9.995);
  return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

/// The length of the UTF-8 sequence that starts the text, or 0 if it is malformed.
size_t sequenceLength(std::string_view text) {
  auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80)
    return 1;
  size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || text.size() < length)
    return 0;
  uint32_t point = lead & (0x7fU >> length);
  for (char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80)
      return 0;
    point = point << 6 | (next & 0x3f);
  }
  constexpr uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  bool surrogate = point >= 0xd800 && point < 0xe000;
  return point < least[length] || point > 0x10ffff || surrogate ? 0 : length;
}

bool startsWithControl(std::string_view sequence) {
  auto lead = static_cast<uint8_t>(sequence[0]);
  return lead < 0x20 || lead == 0x7f || (lead == 0xc2 && static_cast<uint8_t>(sequence[1]) < 0xa0);
}

} // namespace

std::string withCommas(int64_t value) {
  std::string text = std::to_string(value);
  for (size_t at = text.size(); at > 3 + (value < 0);)
    text.insert(at -= 3, 1, ',');
  return text;
}

std::string humanBytes(int64_t bytes) {
  static constexpr std::string_view units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
  return bytes == 1 ? "1 byte" : scaled(static_cast<double>(bytes), units);
}

std::string humanSeconds(double seconds) {
  static constexpr std::string_view units[] = {"ns", "µs", "ms", "s"};
  return scaled(seconds * 1e9, units);
}

std::string countOf(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", withCommas(count), noun, count == 1 ? "" : "s");
}

std::string typeText(std::span<const int64_t> shape, ScalarType type) {
  std::string text;
  for (int64_t extent : shape)
    text += std::to_string(extent) + 'x';
  return text += nameOf(type);
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    size_t length = sequenceLength(text);
    if (length == 0 || startsWithControl(text)) {
      result += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
      length = 1;
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return result;
}

} // namespace tilec
