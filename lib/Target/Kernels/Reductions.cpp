#include "Definitions.h"

#include "tilec/Target/Timing.h"
#include "tilec/Target/Workload.h"

namespace tilec::kernels {
namespace {

using enum ScalarType;

class ReduceParts final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    checkBytes(call, wordBytes);
    Signature types(call);
    types.require(types.isUnary() && types.in == types.out &&
                  (types.isF16OrF32() || !isFloat(types.in)) && call.combine <= Combine::Max);
  }

  int64_t alignment(const Operand &) const override { return wordBytes; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    return isWrite ? contiguous(call.bytes) : rowsOf(call.rows, call.bytes);
  }

  Coverage coverage() const override { return Coverage::Unknown; }

  int64_t cycles(const Target &target, const Call &call) const override {
    return timing::reduceParts(call.rows, call.bytes);
  }

  std::string formulaArguments(const Call &call) const override {
    return fmt::format(R"("parts":{},"bytes":{})", call.rows, call.bytes);
  }
};

class ReduceRows final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    Signature types(call);
    bool isWidened = isFloat(types.in) && call.combine == Combine::Sum;
    types.require(types.isUnary() &&
                  (!isFloat(types.in) || (types.isF16OrF32() && call.combine < Combine::And)) &&
                  types.out == (isWidened ? F32 : types.in));
  }

  int64_t alignment(const Operand &) const override { return wordBytes; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    return isWrite ? columnOf(call, operand) : rowsOf(call.rows, rowBytes(call, operand));
  }

  Coverage coverage() const override { return Coverage::Unknown; }

  int64_t cycles(const Target &target, const Call &call) const override {
    ScalarType type = pricedType(call.reads.at(0).type);
    int64_t step = !isFloat(type) || call.combine > Combine::Min ? 7
                   : call.combine == Combine::Sum                ? 1
                                                                 : 2;
    int64_t shared = call.rows * (561 + 6 * step * ceilDiv(call.width, 6 * lanes(type)));
    int64_t rowEach = wholeRounds(call.rows) * (40 + step * ceilDiv(call.width, lanes(type)));
    return 300 + std::min(shared, rowEach);
  }

  std::string formulaArguments(const Call &call) const override {
    return fmt::format(R"("combine":"{}",{})", nameOf(call.combine),
                       typedMatrixArguments(call, nameOf(pricedType(call.reads[0].type))));
  }
};

} // namespace

const KernelDefinition &reduceParts = ReduceParts();
const KernelDefinition &reduceRows = ReduceRows();

} // namespace tilec::kernels

namespace tilec::timing {

int64_t reduceParts(int64_t parts, int64_t bytes) {
  return 282 + 6 * ceilDiv(bytes, 96) * (9 + 2 * parts);
}

} // namespace tilec::timing
