#include "tilec/Target/Operands.h"

#include "tilec/Target/KernelDefinition.h"

#include <algorithm>

namespace tilec {

std::span<const std::string_view> enumNames(Access) {
  static constexpr std::string_view names[] = {"read", "write"};
  return names;
}

ByteRange sweep(ByteRange range, std::span<const int64_t> strides,
                std::span<const int64_t> counts) {
  for (size_t loop = 0; loop < std::min(strides.size(), counts.size()); ++loop) {
    int64_t reach = checkedMul(strides[loop], counts[loop] - 1);
    int64_t &side = reach < 0 ? range.begin : range.end;
    side = checkedAdd(side, reach);
  }
  return range;
}

ByteRange extentOf(const Call &call, Access access, size_t index) {
  const Operand &operand = operandsOf(call, access).at(index);
  auto [begin, end] = definitionOf(call.kernel).reach(call, access, index);
  return sweep({checkedAdd(operand.address, begin), checkedAdd(operand.address, end)},
               operand.times, call.times);
}

int64_t alignmentOf(const Call &call, const Operand &operand) {
  return definitionOf(call.kernel).alignment(operand);
}

} // namespace tilec
