#include "Definitions.h"

namespace tilec::kernels {
namespace {

using enum ScalarType;

class Gelu final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    Signature types(call);
    types.require(types.writes == Types{F16} &&
                  (types.reads == Types{F16} || types.reads == Types{F16, F16}));
  }

  int64_t alignment(const Operand &) const override { return wordBytes; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    return index == 0 ? rowsOf(call.rows, rowBytes(call, operand))
                      : contiguous(rowBytes(call, operand));
  }

  Coverage coverage() const override { return Coverage::EveryValue; }

  int64_t cycles(const Target &target, const Call &call) const override {
    return 222 + call.rows * (228 + 90 * ceilDiv(call.width, 24));
  }

  std::string formulaArguments(const Call &call) const override { return matrixArguments(call); }
};

class Softmax final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    requireCounter(call);
    Signature types(call);
    types.require(types.isF16OrF32() && types.reads.size() == 1 &&
                  types.writes == Types{types.in, F32, F32});
  }

  int64_t alignment(const Operand &) const override { return wordBytes; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    return index == 0 ? matrixOf(call, operand) : columnOf(call, operand);
  }

  Coverage coverage() const override { return Coverage::Unknown; }

  int64_t cycles(const Target &target, const Call &call) const override {
    int64_t rows = call.rows, panels = ceilDiv(call.width, 16) * sizeOf(call.reads.at(0).type) / 2;
    int64_t cycles = 240 + wholeRounds(rows) * (28 + 41 * panels);
    if (call.width >= 128)
      cycles = std::min(cycles, 420 + 6 * ceilDiv(rows, 2) * (124 + 41 * ceilDiv(panels, 3)));
    return cycles + 11 * rows * panels;
  }

  std::string formulaArguments(const Call &call) const override {
    return typedMatrixArguments(call, nameOf(call.reads[0].type));
  }
};

class Norm final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    Signature types(call);
    ScalarType x = types.in;
    const Types readsByForm[] = {{x, x, x}, {x, x, x, x}, {x, x}, {x}, {x, x, x, F32, F32}};
    types.require(types.isF16OrF32() &&
                  types.reads == readsByForm[static_cast<size_t>(call.form)] &&
                  types.writes == (call.form == NormForm::Moments ? Types{F32, F32} : Types{x}));
  }

  int64_t alignment(const Operand &) const override { return wordBytes; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    if (isWrite ? call.form == NormForm::Moments : call.form == NormForm::Apply && index > 2)
      return columnOf(call, operand);
    bool hasRows = index == 0 || (index == 1 && call.form == NormForm::AddLayer);
    return hasRows ? rowsOf(call.rows, rowBytes(call, operand))
                   : contiguous(rowBytes(call, operand));
  }

  Coverage coverage() const override { return Coverage::Unknown; }

  int64_t cycles(const Target &target, const Call &call) const override {
    struct Cycles {
      int64_t perCall, perRow, per24;
    };
    constexpr Cycles byForm[] = {
        {132, 1416, 108}, {132, 1476, 141}, {132, 855, 102}, {126, 1122, 36}, {732, 456, 72}};
    auto [perCall, perRow, per24] = byForm[static_cast<size_t>(call.form)];
    int64_t step = per24 * sizeOf(call.reads.at(0).type) / 2;
    int64_t shared = call.rows * (perRow + step * ceilDiv(call.width, 24));
    int64_t rowEach = ceilDiv(call.rows, 6) * (perRow + step * ceilDiv(call.width, 4));
    return perCall + std::min(shared, rowEach);
  }

  std::string formulaArguments(const Call &call) const override {
    return fmt::format(R"("form":"{}",{})", nameOf(call.form),
                       typedMatrixArguments(call, nameOf(call.reads[0].type)));
  }
};

} // namespace

const KernelDefinition &gelu = Gelu();
const KernelDefinition &softmax = Softmax();
const KernelDefinition &norm = Norm();

} // namespace tilec::kernels
