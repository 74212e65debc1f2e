#include "Definitions.h"

#include "tilec/Target/Elements.h"

namespace tilec::kernels {
namespace {

using enum ScalarType;

bool sharesElement(const Target &target, const Call &call) {
  return isPlaced(target, call.reads.at(0)) && isPlaced(target, call.writes.at(0)) &&
         ElementMap(target).share(extentOf(call, Access::Read, 0),
                                  extentOf(call, Access::Write, 0));
}

int64_t widerSideBytes(const Call &call) {
  return std::max(rowBytes(call, call.reads.at(0)), rowBytes(call, call.writes.at(0)));
}

class Cast final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    checkScale(call, 1);
    Signature types(call);
    ScalarType other = types.in == F16 ? types.out : types.in;
    types.require(types.readsWithoutScale() == 1 && types.writes.size() == 1 &&
                  (types.in == F16 || types.out == F16) && (isF8(other) || other == F32));
  }

  int64_t alignment(const Operand &) const override { return wordBytes; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    return contiguous(index == 0 ? rowBytes(call, operand) : sizeOf(operand.type));
  }

  Coverage coverage() const override { return Coverage::EveryValue; }

  int64_t cycles(const Target &target, const Call &call) const override {
    return 700 + (sharesElement(target, call) ? 12 : 6) * ceilDiv(widerSideBytes(call), 48);
  }

  std::string formulaArguments(const Call &call) const override {
    return fmt::format(R"("bytes":{})", widerSideBytes(call));
  }
};

class CastPanel final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    checkScale(call, 1);
    Signature types(call);
    types.require(types.readsWithoutScale() == 1 && types.writes.size() == 1 && types.in == F16 &&
                  isF8(types.out));
  }

  int64_t alignment(const Operand &) const override { return wordBytes; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    if (isWrite)
      return rowsOf(ceilDiv(call.width, panelRowBytes), call.rows * panelRowBytes);
    return index == 0 ? matrixOf(call, operand) : contiguous(sizeOf(operand.type));
  }

  Coverage coverage() const override { return Coverage::Unknown; }

  int64_t cycles(const Target &target, const Call &call) const override {
    int64_t panels = ceilDiv(call.width, 32), step = sharesElement(target, call) ? 72 : 48;
    if (call.rows <= 32 && panels >= 6)
      return 700 + ceilDiv(panels, 6) * (350 + step * call.rows);
    return 700 + panels * (590 + step * ceilDiv(call.rows, 6));
  }

  std::string formulaArguments(const Call &call) const override { return matrixArguments(call); }
};

} // namespace

const KernelDefinition &cast = Cast();
const KernelDefinition &castPanel = CastPanel();

} // namespace tilec::kernels
