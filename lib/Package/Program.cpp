#include "tilec/Package/Program.h"

namespace tilec {

std::span<const std::string_view> enumNames(Reason) {
  static constexpr std::string_view names[] = {"inputs", "layout", "partial_sums", "weights"};
  return names;
}

std::span<const std::string_view> enumNames(Purpose) {
  static constexpr std::string_view names[] = {"input", "output", "stream"};
  return names;
}

} // namespace tilec
