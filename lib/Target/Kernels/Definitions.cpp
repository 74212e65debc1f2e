#include "Definitions.h"

#include "tilec/Support/Limits.h"

namespace tilec {

const KernelDefinition &definitionOf(Kernel kernel) {
  switch (kernel) {
  case Kernel::Gemm:
    return kernels::gemm;
  case Kernel::Map:
    return kernels::map;
  case Kernel::Loop:
    return kernels::loop;
  case Kernel::Gelu:
    return kernels::gelu;
  case Kernel::Softmax:
    return kernels::softmax;
  case Kernel::Norm:
    return kernels::norm;
  case Kernel::ReduceParts:
    return kernels::reduceParts;
  case Kernel::ReduceRows:
    return kernels::reduceRows;
  case Kernel::Cast:
    return kernels::cast;
  case Kernel::CastPanel:
    return kernels::castPanel;
  case Kernel::Copy:
    return kernels::copy;
  case Kernel::CopyStrided:
    return kernels::copyStrided;
  case Kernel::Transpose:
    return kernels::transpose;
  case Kernel::Fill:
    return kernels::fill;
  case Kernel::Gather:
    return kernels::gather;
  }
  fail("the machine has no kernel number {}", static_cast<int>(kernel));
}

namespace kernels {
namespace {

std::string listText(const Types &types) {
  std::string text;
  for (ScalarType type : types)
    text += fmt::format("{}{}", text.empty() ? "" : ", ", nameOf(type));
  return text;
}

} // namespace

void RegularKernel::checkStrides(const Call &call, Access access, size_t index) const {
  const Operand &operand = operandsOf(call, access).at(index);
  const Shape &strides = operand.strides;
  OperandForm form = formOf(call, operand, access == Access::Write, index);
  if (strides.size() != form.rank)
    fail("it has {} strides, and needs {}", strides.size(), form.rank);
  checkSteps(strides, form.counts, form.isColumn ? sizeOf(operand.type) : alignment(operand));
  if (form.rank == 2 && strides[0] != form.run)
    fail("its rows lie {} bytes apart in left order, and not {}", strides[0], form.run);
}

ByteRange RegularKernel::reach(const Call &call, Access access, size_t index) const {
  const Operand &operand = operandsOf(call, access).at(index);
  OperandForm form = formOf(call, operand, access == Access::Write, index);
  return sweep({0, form.run}, operand.strides, form.counts);
}

OperandForm matrixOf(const Call &call, const Operand &operand) {
  int64_t bytes = rowBytes(call, operand);
  if (operand.strides.size() == 2)
    return {panelRowBytes, 2, {call.rows, ceilDiv(bytes, panelRowBytes)}};
  return rowsOf(call.rows, bytes);
}

Types typesOf(const std::vector<Operand> &operands) {
  Types types;
  for (const Operand &operand : operands)
    types.push_back(operand.type);
  return types;
}

Signature::Signature(const Call &call)
    : reads(typesOf(call.reads)), writes(typesOf(call.writes)),
      in(reads.empty() ? ScalarType::I8 : reads[0]), out(writes.at(0)) {}

size_t Signature::readsWithoutScale() const {
  bool isScaled = (isF8(in) || isF8(out)) && reads.size() > 1 && reads.back() == ScalarType::I32;
  return reads.size() - isScaled;
}

void Signature::require(bool holds) const {
  if (!holds)
    fail("it cannot read ({}) and write ({})", listText(reads), listText(writes));
}

void checkMultiple(std::string_view what, int64_t value, int64_t unit) {
  if (value % unit != 0)
    fail("{} is {}, and must be a multiple of {}", what, value, unit);
}

void checkBytes(const Call &call, int64_t unit) {
  checkRange("'bytes'", call.bytes, 1, limits::tileBytes);
  checkMultiple("'bytes'", call.bytes, unit);
}

void checkScale(const Call &call, int64_t factors) {
  checkRange("the scale", call.scale, -32 * factors, 31 * factors);
}

void requireCounter(const Call &call) {
  checkRange("the number of counters", std::ssize(call.counters), 1, limits::callLoops);
}

void checkSteps(std::span<const int64_t> strides, std::span<const int64_t> counts, int64_t unit) {
  for (size_t loop = 0; loop < strides.size(); ++loop) {
    checkRange("a stride", strides[loop], -limits::elements, limits::elements);
    if (counts[loop] > 1)
      checkMultiple("a stride", strides[loop], unit);
  }
}

std::string_view storedName(ScalarType type) {
  return isF8(type) ? "f8" : type == ScalarType::I1 ? "i8" : nameOf(type);
}

std::string matrixArguments(const Call &call) {
  return fmt::format(R"("rows":{},"width":{})", call.rows, call.width);
}

std::string typedMatrixArguments(const Call &call, std::string_view type) {
  return fmt::format(R"("type":"{}",{})", type, matrixArguments(call));
}

} // namespace kernels
} // namespace tilec
