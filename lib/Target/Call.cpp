#include "tilec/Target/Call.h"

namespace tilec {

std::span<const std::string_view> enumNames(Kernel) {
  static constexpr std::string_view names[] = {
      "gemm", "map",          "loop",        "gelu", "softmax",
      "norm", "reduce_parts", "reduce_rows", "cast", "cast_panel",
      "copy", "copy_strided", "transpose",   "fill", "gather"};
  return names;
}

std::span<const std::string_view> enumNames(NormForm) {
  static constexpr std::string_view names[] = {"layer", "add_layer", "rms", "moments", "apply"};
  return names;
}

std::span<const std::string_view> enumNames(Combine) {
  static constexpr std::string_view names[] = {"sum", "max", "min", "product", "and", "or"};
  return names;
}

std::span<const std::string_view> enumNames(GemmMode) {
  static constexpr std::string_view names[] = {"f8", "f16", "f16_f32", "f32"};
  return names;
}

} // namespace tilec
