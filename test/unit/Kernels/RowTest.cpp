#include "Fixture.h"

#include <cmath>

namespace tilec::test {
namespace {

using enum ScalarType;

class Rows : public KernelTest {
protected:
  /// Numbers in the first `valid` columns, and garbage in the rest.
  Operand matrix(ScalarType type, const Call &call, bool leftOrder = false, int64_t valid = 1e9) {
    int64_t size = sizeOf(type), pitch = roundUp(call.width * size, 8) + 8 * pick(0, 1);
    int64_t panel = 32 * (call.rows + 1);
    Operand operand = leftOrder ? garbage(type, panel * ceilDiv(pitch, 32), {32, panel})
                                : garbage(type, call.rows * pitch, {pitch});
    std::normal_distribution<double> normal(1, 2);
    for (int64_t row = 0; row < call.rows; ++row)
      for (int64_t byte = 0; byte < std::min(valid, call.width) * size; byte += size)
        memory.setNumber(operand.address + row * operand.strides[0] +
                             (leftOrder ? byte / 32 * panel + byte % 32 : byte),
                         type, normal(random));
    return operand;
  }
  Operand row(ScalarType type, const Call &call) {
    return numbers(type, call.width * sizeOf(type));
  }
  Operand column(ScalarType type, const Call &call) {
    return garbage(type, call.rows * 2 * sizeOf(type), {pick(1, 2) * sizeOf(type)});
  }

  /// All 65,536 values of f16.
  Operand everyHalf() {
    Operand operand = garbage(F16, 2 << 16);
    for (int64_t bits = 0; bits < 1 << 16; ++bits)
      memory.setBits(operand.address + 2 * bits, F16, bits);
    return operand;
  }
};

TEST_F(Rows, Gelu) {
  for (int64_t width : {1, 4, 20, 64, 1500}) {
    Call call{.kernel = Kernel::Gelu, .rows = 5, .width = width};
    call.reads = {matrix(F16, call)};
    call.writes = {matrix(F16, call)};
    expectLikeTwin(call, 1);
    call.reads.push_back(row(F16, call));
    call.writes = {call.reads[0]};
    expectLikeTwin(call, 1);
  }
}

TEST_F(Rows, SoftmaxClearsColumnsPastTheValidWidth) {
  for (int trial = 0; trial < 48; ++trial) {
    ScalarType type = trial & 1 ? F16 : F32;
    Call call{.kernel = Kernel::Softmax, .rows = pick(1, 40), .width = pick(1, 130)};
    int64_t valid = pick(-5, call.width + 5);
    call.causal = (trial & 2) != 0;
    call.factor = 0.25;
    call.counters = {{valid}};
    call.reads = {matrix(type, call, trial & 4, valid + (call.causal ? call.rows : 0))};
    call.writes = {pick(0, 1) ? call.reads[0] : matrix(type, call, trial & 8), column(F32, call),
                   column(F32, call)};
    expectLikeTwin(call, 1, 2e-5);
    memory = {};
  }
}

TEST_F(Rows, SoftmaxOfOnlyMinusInfinityIsZero) {
  Call call{.kernel = Kernel::Softmax, .width = 4, .counters = {{4}}};
  call.reads = {holding(F16, std::vector<double>(4, -HUGE_VAL), {8})};
  call.writes = {matrix(F16, call), column(F32, call), column(F32, call)};
  expectLikeTwin(call);
  EXPECT_EQ(memory.bits(call.writes[0].address, I64), 0);
  EXPECT_EQ(memory.number(call.writes[1].address, F32), -HUGE_VAL);
  EXPECT_EQ(memory.number(call.writes[2].address, F32), 0);
}

TEST_F(Rows, NormInEachForm) {
  using enum NormForm;
  for (ScalarType type : {F16, F32})
    for (NormForm form : {Layer, AddLayer, Rms, Moments, Apply})
      for (int64_t width : {3, 72, 1155}) {
        Call call{.kernel = Kernel::Norm, .rows = 4, .width = width, .form = form, .factor = 1e-2};
        call.reads = {matrix(type, call)};
        call.writes = {matrix(type, call)};
        if (form == AddLayer)
          call.reads.push_back(matrix(type, call));
        for (int rows = form == Moments ? 0 : form == Rms ? 1 : 2; rows > 0; --rows)
          call.reads.push_back(row(type, call));
        if (form == Apply)
          call.reads.insert(call.reads.end(),
                            {holding(F32, {1, -2, 0, 3}, {4}), holding(F32, {1, 0, 9, 0.5}, {4})});
        if (form == Moments)
          call.writes = {column(F32, call), column(F32, call)};
        expectLikeTwin(call, 1, 2e-5);
      }
}

TEST_F(Rows, ReducePartsRoundsInItsOwnType) {
  for (ScalarType type : {F16, F32, I1, I8, I16, I32, I64})
    for (Combine combine : {Combine::Sum, Combine::Max})
      for (int64_t bytes : {8, 72, 2104}) {
        Call call{
            .kernel = Kernel::ReduceParts, .rows = bytes == 8 ? 1 : pick(4, 7), .bytes = bytes};
        call.combine = combine;
        // Some sums of these numbers saturate.
        call.reads = {bytes < 100 ? garbage(type, 7 * (bytes + 8), {bytes + 8})
                                  : numbers(type, 7 * (bytes + 8), {bytes + 8}, 15000)};
        call.writes = {{.address = call.reads[0].address, .type = type}};
        expectLikeTwin(call);
      }
}

TEST_F(Rows, ReduceRows) {
  using enum Combine;
  for (ScalarType type : {F16, F32, I1, I8, I32, I64})
    for (Combine combine : {Sum, Max, Min, Product, And, Or})
      for (int64_t width : {1, 3, 19, 4500}) {
        if (isFloat(type) && (combine >= And || (combine == Product && width > 19)))
          continue;
        memory = {};
        Call call{.kernel = Kernel::ReduceRows, .rows = 3, .width = width, .combine = combine};
        int64_t pitch = roundUp(width * sizeOf(type), 8);
        call.reads = {isFloat(type) ? matrix(type, call) : garbage(type, 3 * pitch, {pitch})};
        call.writes = {column(isFloat(type) && combine == Sum ? F32 : type, call)};
        expectLikeTwin(call, combine == Product ? 8 : 0, combine == Sum ? 1e-5 * double(width) : 0);
      }
}

TEST_F(Rows, CastsEveryHalf) {
  for (auto [type, scale] : {std::pair{F8E4M3, 0}, {F8E4M3, -9}, {F8E5M2, 3}, {F32, 0}}) {
    memory = {};
    expectLikeTwin({.kernel = Kernel::Cast,
                    .width = 1 << 16,
                    .scale = scale,
                    .reads = {everyHalf()},
                    .writes = {garbage(type, sizeOf(type) << 16)}});
  }
}

TEST_F(Rows, CastsToHalves) {
  for (ScalarType type : {F8E4M3, F8E5M2, F32})
    for (double scale : {-32, -12, 0, 10, 31}) {
      Call call{.kernel = Kernel::Cast, .width = pick(3000, 5000)};
      call.reads = {garbage(type, call.width * sizeOf(type))};
      call.writes = {garbage(F16, call.width * 2)};
      if (isF8(type))
        call.reads.push_back(holding(I32, {scale}));
      expectLikeTwin(call);
    }
}

TEST_F(Rows, CastPanelClearsItsPadding) {
  for (int trial = 0; trial < 12; ++trial) {
    Call call{.kernel = Kernel::CastPanel, .rows = pick(1, 70), .width = pick(1, 100), .scale = -7};
    int64_t stride = 32 * (call.rows + 1);
    call.reads = {matrix(F16, call, trial & 1), holding(I32, {1})};
    call.writes = {garbage(trial & 2 ? F8E4M3 : F8E5M2, 4 * stride, {stride})};
    expectLikeTwin(call);
  }
}

} // namespace
} // namespace tilec::test
