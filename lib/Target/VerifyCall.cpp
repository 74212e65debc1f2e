#include "OperandForm.h"

#include "tilec/Support/Limits.h"
#include "tilec/Target/Workload.h"

#include <algorithm>

namespace tilec {
namespace {

using enum ScalarType;
using Types = std::vector<ScalarType>;

Types typesOf(const std::vector<Operand> &operands) {
  Types types;
  for (const Operand &operand : operands)
    types.push_back(operand.type);
  return types;
}

std::string listText(const Types &types) {
  std::string text;
  for (ScalarType type : types)
    text += fmt::format("{}{}", text.empty() ? "" : ", ", nameOf(type));
  return text;
}

void checkMultiple(std::string_view what, int64_t value, int64_t unit) {
  if (value % unit != 0)
    fail("{} is {}, and must be a multiple of {}", what, value, unit);
}

/// Drops the i32 that may follow the `needed` reads of a kernel that works on f8.
std::span<const ScalarType> withoutScale(const Types &reads, size_t needed, bool usesF8) {
  bool scaled = usesF8 && reads.size() == needed + 1 && reads.back() == I32;
  return {reads.data(), reads.size() - scaled};
}

bool isGemm(const Types &reads, ScalarType out) {
  std::span factors = withoutScale(reads, 2, isF8(reads[0]));
  if (factors.size() != 2)
    return false;
  if (isF8(factors[0]))
    return isF8(factors[1]) && out == F16;
  return factors[0] == factors[1] &&
         (factors[0] == F16 ? out == F16 || out == F32 : factors[0] == F32 && out == F32);
}

bool isNorm(NormForm form, const Types &reads, const Types &writes) {
  ScalarType x = reads[0];
  const Types readsByForm[] = {{x, x, x}, {x, x, x, x}, {x, x}, {x}, {x, x, x, F32, F32}};
  return reads == readsByForm[static_cast<size_t>(form)] &&
         writes == (form == NormForm::Moments ? Types{F32, F32} : Types{x});
}

bool hasSignature(const Call &call, const Types &reads, const Types &writes) {
  if (call.kernel == Kernel::Fill)
    return reads.empty() && writes.size() == 1;
  if (reads.empty())
    return false;
  ScalarType in = reads[0], out = writes[0];
  bool wide = in == F16 || in == F32, unary = reads.size() == 1 && writes.size() == 1;
  if (call.kernel == Kernel::Softmax)
    return wide && reads.size() == 1 && writes == Types{in, F32, F32};
  if (call.kernel == Kernel::Norm)
    return wide && isNorm(call.form, reads, writes);
  if (writes.size() != 1)
    return false;

  bool casts = withoutScale(reads, 1, isF8(in) || isF8(out)).size() == 1;
  switch (call.kernel) {
  case Kernel::Gemm:
    return isGemm(reads, out);
  case Kernel::Gelu:
    return out == F16 && (reads == Types{F16} || reads == Types{F16, F16});
  case Kernel::ReduceParts:
    return unary && in == out && (wide || !isFloat(in)) && call.combine <= Combine::Max;
  case Kernel::ReduceRows:
    return unary && (!isFloat(in) || (wide && call.combine < Combine::And)) &&
           out == (wide && call.combine == Combine::Sum ? F32 : in);
  case Kernel::Cast:
    return casts && (in == F16 ? isF8(out) || out == F32 : out == F16 && (isF8(in) || in == F32));
  case Kernel::CastPanel:
    return casts && in == F16 && isF8(out);
  case Kernel::Transpose:
    return unary && sizeOf(in) == sizeOf(out) && sizeOf(in) <= 4;
  case Kernel::Gather:
    return reads.size() == 2 && reads[1] == I32;
  default:
    return unary;
  }
}

void checkLoops(std::string_view what, const Shape &counts) {
  checkRange("the number of loops", std::ssize(counts), 0, limits::callLoops);
  for (int64_t count : counts)
    checkRange(what, count, 1, limits::elements);
  checkRange("the number of iterations", product(counts), 1, limits::elements);
}

void checkSizes(const Call &call) {
  checkRange("'rows'", call.rows, 1, limits::tileBytes);
  checkRange("'width'", call.width, 1, limits::tileBytes);
  checkRange("'inner'", call.inner, 1, limits::tileBytes);
  checkLoops("'times'", call.times);
  checkLoops("an extent", call.extents);
  checkRange("the number of serial loops", call.serialLoops, 0, std::ssize(call.extents));

  using enum Kernel;
  Kernel kernel = call.kernel;
  bool inWords = kernel == Copy || kernel == Fill || kernel == ReduceParts;
  checkRange("'bytes'", call.bytes, inWords || kernel == Gather || kernel == CopyStrided,
             limits::tileBytes);
  checkMultiple("'bytes'", call.bytes, inWords ? 8 : kernel == Gather ? 4 : 1);

  int64_t factors = kernel == Gemm ? 2 : 1;
  checkRange("the scale", call.scale, -32 * factors, 31 * factors);
  checkRange("the number of counters", std::ssize(call.counters),
             kernel == Softmax || kernel == Gather, limits::callLoops);
}

void checkScalarProgram(const Call &call, const Types &reads, const Types &writes) {
  verify(call.program, reads, writes);
  bool isLoop = call.kernel == Kernel::Loop;
  auto checkPositions = [&](const Operand &operand) {
    if (!isLoop)
      fail("only a loop has data-dependent positions");
    checkRange("an indexed operand's 'positions'", operand.positions, 1, limits::elements);
  };
  for (const Instruction &instruction : call.program.instructions) {
    if (instruction.opcode == Opcode::Input && instruction.args[0] >= 0)
      checkPositions(call.reads[instruction.immediate]);
    if (instruction.opcode == Opcode::Index)
      checkRange("a loop index", static_cast<int64_t>(instruction.immediate), 0,
                 (isLoop ? std::ssize(call.extents) : 2) - 1);
  }
  if (call.program.storePosition >= 0)
    std::ranges::for_each(call.writes, checkPositions);
}

void checkStrides(std::span<const int64_t> strides, std::span<const int64_t> counts, int64_t unit) {
  for (size_t loop = 0; loop < strides.size(); ++loop) {
    checkRange("a stride", strides[loop], -limits::elements, limits::elements);
    if (counts[loop] > 1)
      checkMultiple("a stride", strides[loop], unit);
  }
}

void checkLoopOperand(const Call &call, Access access, const Operand &operand) {
  checkRange("the number of strides", std::ssize(operand.strides), std::ssize(call.extents),
             std::ssize(call.extents));
  checkStrides(operand.strides, call.extents, sizeOf(operand.type));
  checkRange("'positions'", operand.positions, 0, limits::elements);
  checkStrides({&operand.positionStride, 1}, {&operand.positions, 1}, sizeOf(operand.type));
  if (access == Access::Read || call.program.storePosition >= 0)
    return;
  for (size_t loop = 0; loop < call.extents.size() - call.serialLoops; ++loop)
    if (call.extents[loop] > 1 && operand.strides[loop] == 0)
      fail("every point of parallel loop {} writes to the same place", loop);
}

void checkKernelOperand(const Call &call, Access access, size_t index) {
  const Operand &operand = operandsOf(call, access).at(index);
  const Shape &strides = operand.strides;
  bool isMap = call.kernel == Kernel::Map;
  size_t rank = isMap ? 2 : formOf(call, access, index).rank;
  if (strides.size() != rank)
    fail("it has {} strides, and needs {}", strides.size(), rank);

  OperandForm form = formOf(call, access, index);
  int64_t size = sizeOf(operand.type);
  checkStrides(std::span(strides).first(isMap ? 1 : rank), form.counts,
               form.isColumn ? size : alignmentOf(call, operand));
  if (isMap) {
    bool mayBeConstant = access == Access::Read || call.width == 1;
    if (strides[1] != size && !(strides[1] == 0 && mayBeConstant))
      fail("its stride along a row is {}, and its values have {} bytes", strides[1], size);
  } else if (rank == 2 && strides[0] != form.run) {
    fail("its rows lie {} bytes apart in left order, and not {}", strides[0], form.run);
  } else if (call.kernel == Kernel::Gemm && form.counts[0] > 1 && std::abs(strides[0]) < form.run) {
    fail("its panels have {} bytes, and lie only {} apart", form.run, strides[0]);
  }
}

void checkOperand(const Call &call, Access access, size_t index) try {
  const Operand &operand = operandsOf(call, access).at(index);
  if (call.kernel == Kernel::Loop)
    checkLoopOperand(call, access, operand);
  else
    checkKernelOperand(call, access, index);
  checkRange("the number of 'times' strides", std::ssize(operand.times), 0, std::ssize(call.times));
  int64_t alignment = alignmentOf(call, operand);
  checkStrides(operand.times, call.times, alignment);
  checkRange("its address", operand.address, -limits::elements, limits::elements);
  for (int64_t address : {operand.address, extentOf(call, access, index).begin})
    if (address % alignment != 0)
      fail("at {:#x} it is not aligned to {} bytes", address, alignment);
} catch (const Error &error) {
  fail("{} {}: {}", nameOf(access), index, error.what());
}

void checkCall(const Call &call) {
  checkSizes(call);
  checkRange("the number of reads", std::ssize(call.reads), 0, limits::callOperands);
  checkRange("the number of writes", std::ssize(call.writes), 1, limits::callOperands);
  Types reads = typesOf(call.reads), writes = typesOf(call.writes);
  if (std::ranges::count(reads, F64) + std::ranges::count(writes, F64) > 0)
    fail("the machine has no f64");
  if (call.kernel == Kernel::Map || call.kernel == Kernel::Loop)
    checkScalarProgram(call, reads, writes);
  else if (!hasSignature(call, reads, writes))
    fail("it cannot read ({}) and write ({})", listText(reads), listText(writes));

  for (Access access : {Access::Read, Access::Write})
    for (size_t index = 0; index < operandsOf(call, access).size(); ++index)
      checkOperand(call, access, index);
  if (call.kernel == Kernel::Map && streamsOf(call).empty())
    fail("no operand is contiguous along a row");
}

} // namespace

void verify(const Call &call) {
  try {
    checkCall(call);
  } catch (const Error &error) {
    fail("{}: {}", nameOf(call.kernel), error.what());
  }
}

} // namespace tilec
