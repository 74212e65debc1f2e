#include "OperandForm.h"

#include "tilec/Target/Workload.h"

#include <algorithm>

namespace tilec {
namespace {

/// A row of a panel in left order.
constexpr int64_t panelRowBytes = 32;

OperandForm contiguous(int64_t bytes) { return {bytes}; }
OperandForm rowsOf(int64_t count, int64_t bytes) { return {bytes, 1, {count, 1}}; }
OperandForm column(const Call &call) { return {4, 1, {call.rows, 1}, true}; }

/// Row-major or in left order, as the number of strides says.
OperandForm matrix(const Call &call, const Operand &operand) {
  int64_t bytes = call.width * sizeOf(operand.type);
  if (operand.strides.size() == 2)
    return {panelRowBytes, 2, {call.rows, ceilDiv(bytes, panelRowBytes)}};
  return rowsOf(call.rows, bytes);
}

OperandForm gemmForm(const Call &call, bool isWrite, size_t index, int64_t size) {
  auto [depth, width] = panelOf(modeOf(call));
  if (isWrite)
    return rowsOf(ceilDiv(call.width, width), call.rows * width * size);
  if (index == 0)
    return rowsOf(ceilDiv(call.inner, depth), call.rows * panelRowBytes);
  return contiguous(index == 1 ? roundUp(call.inner, depth) * roundUp(call.width, width) * size
                               : size);
}

OperandForm normForm(const Call &call, bool isWrite, size_t index, int64_t size) {
  if (isWrite ? call.form == NormForm::Moments : call.form == NormForm::Apply && index > 2)
    return column(call);
  bool hasRows = index == 0 || (index == 1 && call.form == NormForm::AddLayer);
  return hasRows ? rowsOf(call.rows, call.width * size) : contiguous(call.width * size);
}

} // namespace

std::span<const std::string_view> enumNames(Access) {
  static constexpr std::string_view names[] = {"read", "write"};
  return names;
}

OperandForm formOf(const Call &call, Access access, size_t index) {
  const Operand &operand = operandsOf(call, access).at(index);
  bool isWrite = access == Access::Write;
  int64_t size = sizeOf(operand.type), rowBytes = call.width * size;
  switch (call.kernel) {
  case Kernel::Gemm:
    return gemmForm(call, isWrite, index, size);
  case Kernel::Map:
    return {size, 2, {call.rows, call.width}, call.width == 1 || operand.strides.at(1) == 0};
  case Kernel::Gelu:
    return index == 0 ? rowsOf(call.rows, rowBytes) : contiguous(rowBytes);
  case Kernel::Softmax:
    return index == 0 ? matrix(call, operand) : column(call);
  case Kernel::Norm:
    return normForm(call, isWrite, index, size);
  case Kernel::ReduceParts:
    return isWrite ? contiguous(call.bytes) : rowsOf(call.rows, call.bytes);
  case Kernel::ReduceRows:
    return isWrite ? OperandForm{size, 1, {call.rows, 1}, true} : rowsOf(call.rows, rowBytes);
  case Kernel::Cast:
    return contiguous(index == 0 ? rowBytes : size);
  case Kernel::CastPanel:
    if (isWrite)
      return rowsOf(ceilDiv(call.width, panelRowBytes), call.rows * panelRowBytes);
    return index == 0 ? matrix(call, operand) : contiguous(size);
  case Kernel::CopyStrided:
    return rowsOf(call.rows, call.bytes);
  case Kernel::Transpose:
    return isWrite ? rowsOf(call.width, call.rows * size) : rowsOf(call.rows, rowBytes);
  case Kernel::Gather:
    if (index == 1)
      return contiguous(call.rows * size);
    return rowsOf(isWrite ? call.rows : call.inner, call.bytes);
  default:
    return contiguous(call.bytes);
  }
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
  auto from = [&](int64_t bytes) {
    return sweep({operand.address, checkedAdd(operand.address, bytes)}, operand.times, call.times);
  };
  if (call.kernel == Kernel::Loop) {
    int64_t positions = std::max<int64_t>(operand.positions, 1);
    return sweep(sweep(from(sizeOf(operand.type)), operand.strides, call.extents),
                 {&operand.positionStride, 1}, {&positions, 1});
  }
  OperandForm form = formOf(call, access, index);
  return sweep(from(form.run), operand.strides, form.counts);
}

int64_t alignmentOf(const Call &call, const Operand &operand) {
  switch (call.kernel) {
  case Kernel::Gemm:
    return 32;
  case Kernel::Gather:
    return 4;
  case Kernel::CopyStrided:
    return 1;
  case Kernel::Loop:
    return sizeOf(operand.type);
  default:
    return 8;
  }
}

int64_t copyWord(const Call &call) {
  int64_t bits = call.bytes | 8;
  for (const Operand *side : {&call.reads.at(0), &call.writes.at(0)}) {
    bits |= side->address | (call.rows > 1 ? side->strides.at(0) : 0);
    for (size_t loop = 0; loop < std::min(side->times.size(), call.times.size()); ++loop)
      bits |= call.times[loop] > 1 ? side->times[loop] : 0;
    for (int64_t stride : side->advance)
      bits |= stride;
  }
  return bits & -bits;
}

} // namespace tilec
