#include "Definitions.h"

#include "tilec/Target/Timing.h"

namespace tilec::kernels {
namespace {

using enum ScalarType;

/// The largest of 8, 4, 2 and 1 that divides every address, stride and length.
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

class Copy final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    checkBytes(call, wordBytes);
    Signature types(call);
    types.require(types.isUnary());
  }

  int64_t alignment(const Operand &) const override { return wordBytes; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    return contiguous(call.bytes);
  }

  Coverage coverage() const override { return Coverage::Exact; }

  int64_t cycles(const Target &target, const Call &call) const override {
    return timing::copy(call.bytes);
  }

  std::string formulaArguments(const Call &call) const override {
    return fmt::format(R"("bytes":{})", call.bytes);
  }
};

class CopyStrided final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    checkBytes(call, 1);
    Signature types(call);
    types.require(types.isUnary());
  }

  int64_t alignment(const Operand &) const override { return 1; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    return rowsOf(call.rows, call.bytes);
  }

  Coverage coverage() const override { return Coverage::Exact; }

  int64_t cycles(const Target &target, const Call &call) const override {
    return timing::copyStrided(call.rows, call.bytes, copyWord(call));
  }

  std::string formulaArguments(const Call &call) const override {
    return fmt::format(R"("rows":{},"bytes":{},"word":{})", call.rows, call.bytes, copyWord(call));
  }
};

class Transpose final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    Signature types(call);
    types.require(types.isUnary() && sizeOf(types.in) == sizeOf(types.out) &&
                  sizeOf(types.in) <= 4);
  }

  int64_t alignment(const Operand &) const override { return wordBytes; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    return isWrite ? rowsOf(call.width, call.rows * sizeOf(operand.type))
                   : rowsOf(call.rows, rowBytes(call, operand));
  }

  Coverage coverage() const override { return Coverage::Exact; }

  int64_t cycles(const Target &target, const Call &call) const override {
    return timing::transpose(sizeOf(call.reads.at(0).type), call.rows, call.width);
  }

  std::string formulaArguments(const Call &call) const override {
    return typedMatrixArguments(call, storedName(call.reads[0].type));
  }
};

class Fill final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    checkBytes(call, wordBytes);
    Signature types(call);
    types.require(types.reads.empty() && types.writes.size() == 1);
  }

  int64_t alignment(const Operand &) const override { return wordBytes; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    return contiguous(call.bytes);
  }

  Coverage coverage() const override { return Coverage::Exact; }

  int64_t cycles(const Target &target, const Call &call) const override {
    return timing::fill(call.bytes);
  }

  std::string formulaArguments(const Call &call) const override {
    return fmt::format(R"("bytes":{})", call.bytes);
  }
};

class Gather final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    checkBytes(call, 4);
    requireCounter(call);
    Signature types(call);
    types.require(types.reads.size() == 2 && types.reads[1] == I32 && types.writes.size() == 1);
  }

  int64_t alignment(const Operand &) const override { return 4; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    if (index == 1)
      return contiguous(call.rows * sizeOf(operand.type));
    return rowsOf(isWrite ? call.rows : call.inner, call.bytes);
  }

  Coverage coverage() const override { return Coverage::Unknown; }

  int64_t cycles(const Target &target, const Call &call) const override {
    return 300 +
           std::max(48 * call.rows, wholeRounds(call.rows) * (19 + 2 * ceilDiv(call.bytes, 4)));
  }

  std::string formulaArguments(const Call &call) const override {
    return fmt::format(R"("rows":{},"bytes":{})", call.rows, call.bytes);
  }
};

} // namespace

const KernelDefinition &copy = Copy();
const KernelDefinition &copyStrided = CopyStrided();
const KernelDefinition &transpose = Transpose();
const KernelDefinition &fill = Fill();
const KernelDefinition &gather = Gather();

} // namespace tilec::kernels

namespace tilec::timing {

int64_t copy(int64_t bytes) { return 288 + 12 * ceilDiv(bytes, 48); }

int64_t copyStrided(int64_t rows, int64_t bytes, int64_t word) {
  return 410 + kernels::wholeRounds(rows) * (6 + (word >= 4 ? 2 : 8) * ceilDiv(bytes, word));
}

int64_t transpose(int64_t elementBytes, int64_t rows, int64_t width) {
  return 300 + (elementBytes == 2 ? 360 : 720) * ceilDiv(rows, 12) * ceilDiv(width, 16);
}

int64_t fill(int64_t bytes) { return 216 + 6 * ceilDiv(bytes, 48); }

} // namespace tilec::timing
