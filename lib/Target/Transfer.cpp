#include "tilec/Target/Transfer.h"

namespace tilec {

std::span<const std::string_view> enumNames(Reason) {
  static constexpr std::string_view names[] = {"inputs", "layout", "partial_sums", "weights"};
  return names;
}

} // namespace tilec
