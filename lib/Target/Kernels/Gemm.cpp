#include "Definitions.h"

#include "tilec/Target/Timing.h"
#include "tilec/Target/Workload.h"

namespace tilec::kernels {
namespace {

using enum ScalarType;

constexpr int64_t gemmSetUp = 420;

struct MatrixUnit {
  int64_t perRow, perPanel, leastPerPanel;
};

MatrixUnit matrixUnit(GemmMode mode) {
  return mode == GemmMode::F32 ? MatrixUnit{8, 200, 340} : MatrixUnit{4, 157, 193};
}

class Gemm final : public RegularKernel {
  void checkSignature(const Call &call) const override {
    checkScale(call, 2);
    Signature types(call);
    types.require(types.readsWithoutScale() == 2 && types.writes.size() == 1);
    ScalarType left = types.in, weights = types.reads[1], out = types.out;
    if (isF8(left))
      types.require(isF8(weights) && out == F16);
    else
      types.require(types.isF16OrF32() && weights == left && (out == left || out == F32));
  }

  void checkStrides(const Call &call, Access access, size_t index) const override {
    RegularKernel::checkStrides(call, access, index);
    const Operand &operand = operandsOf(call, access)[index];
    OperandForm form = formOf(call, operand, access == Access::Write, index);
    if (form.counts[0] > 1 && std::abs(operand.strides[0]) < form.run)
      fail("its panels have {} bytes, and lie only {} apart", form.run, operand.strides[0]);
  }

  int64_t alignment(const Operand &) const override { return panelRowBytes; }

  OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                     size_t index) const override {
    auto [depth, width] = panelOf(modeOf(call));
    int64_t size = sizeOf(operand.type);
    if (isWrite)
      return rowsOf(ceilDiv(call.width, width), call.rows * width * size);
    if (index == 0)
      return rowsOf(ceilDiv(call.inner, depth), call.rows * panelRowBytes);
    return contiguous(index == 1 ? roundUp(call.inner, depth) * roundUp(call.width, width) * size
                                 : size);
  }

  Coverage coverage() const override { return Coverage::EveryValue; }

  int64_t cycles(const Target &target, const Call &call) const override {
    bool slowWeights = isPlaced(target, call.reads.at(1)) &&
                       extentOf(call, Access::Read, 1).begin < target.region1Base;
    return timing::gemm(target, modeOf(call), call.rows, call.inner, call.width, slowWeights);
  }

  std::string formulaArguments(const Call &call) const override {
    return fmt::format(R"("mode":"{}","rows":{},"inner":{},"cols":{})", nameOf(modeOf(call)),
                       call.rows, call.inner, call.width);
  }
};

} // namespace

const KernelDefinition &gemm = Gemm();

} // namespace tilec::kernels

namespace tilec::timing {

using kernels::gemmSetUp, kernels::matrixUnit;

int64_t gemm(const Target &target, GemmMode mode, int64_t rows, int64_t inner, int64_t columns,
             bool slowWeights) {
  return gemmSetUp +
         atRate(gemm(mode, rows, inner, columns, slowWeights) - gemmSetUp, target.matrixUnitScale);
}

int64_t gemm(GemmMode mode, int64_t rows, int64_t inner, int64_t columns, bool slowWeights) {
  auto [perRow, perPanel, leastPerPanel] = matrixUnit(mode);
  int64_t panels = ceilDiv(inner, panelOf(mode).depth) * ceilDiv(columns, panelOf(mode).width);
  return gemmSetUp + checkedMul(panels, std::max(perRow * rows + perPanel, leastPerPanel) +
                                            (slowWeights ? 32 : 0));
}

double peakRate(const Target &target, GemmMode mode) {
  return static_cast<double>(peakRate(mode)) * target.matrixUnitScale;
}

int64_t peakRate(GemmMode mode) {
  return panelOf(mode).depth * panelOf(mode).width / matrixUnit(mode).perRow;
}

} // namespace tilec::timing
