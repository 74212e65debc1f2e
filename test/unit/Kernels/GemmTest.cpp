#include "Fixture.h"

#include <cmath>

namespace tilec::test {
namespace {

using enum ScalarType;

struct Mode {
  ScalarType left, weights, out;
};
constexpr Mode modes[] = {{F8E4M3, F8E4M3, F16},
                          {F8E5M2, F8E4M3, F16},
                          {F16, F16, F16},
                          {F16, F16, F32},
                          {F32, F32, F32}};

class Gemm : public KernelTest {
protected:
  /// A deviation of 0 stands for garbage.
  Call make(Mode mode, int64_t rows, int64_t inner, int64_t width, double deviation = 1) {
    auto operand = [&](ScalarType type, int64_t bytes, const Shape &strides) {
      return deviation == 0 ? garbage(type, bytes, strides)
                            : numbers(type, bytes, strides, deviation);
    };
    Panel panel = panelOf(gemmMode(mode.left, mode.out));
    int64_t down = ceilDiv(inner, panel.depth), across = ceilDiv(width, panel.width);
    int64_t leftStride = 32 * (rows + pick(0, 2));
    int64_t outStride = rows * panel.width * sizeOf(mode.out) + 32 * pick(0, 2);
    return {.kernel = Kernel::Gemm,
            .rows = rows,
            .width = width,
            .inner = inner,
            .accumulate = pick(0, 1) == 1,
            .reads = {operand(mode.left, down * leftStride, {leftStride}),
                      operand(mode.weights, down * across * panel.width * 32, {})},
            .writes = {operand(mode.out, across * outStride, {outStride})}};
  }

  /// The first value of a product of one row, whose weights are all ones.
  double sumOf(const std::vector<double> &values) {
    Call call = make({F16, F16, F16}, 1, std::ssize(values), 16);
    call.accumulate = false;
    call.reads = {holding(F16, values, {32}),
                  holding(F16, std::vector<double>(values.size() * 16, 1))};
    expectLikeTwin(call);
    return memory.number(call.writes[0].address, F16);
  }
};

TEST_F(Gemm, MatchesItsTwinBitForBit) {
  for (Mode mode : modes)
    for (int64_t rows : {1, 2, 5, 7, 10, 30})
      expectLikeTwin(make(mode, rows, pick(1, 70), pick(1, 40)));
}

TEST_F(Gemm, IsUnchangedByCuttingALongOrWideProduct) {
  for (Mode mode : modes) {
    expectLikeTwin(make(mode, 3, 544, 24));
    expectLikeTwin(make(mode, 2, 32, 280));
  }
}

TEST_F(Gemm, SaturatesAndPropagatesGarbage) {
  for (Mode mode : modes)
    for (double deviation : {0, 100})
      expectLikeTwin(make(mode, 13, 64, 32, deviation));
}

TEST_F(Gemm, AddsAStoredScaleToTheConstantOne) {
  for (int64_t scale : {-60, -20, -3, 5, 55}) {
    Call call = make(modes[scale & 1], 4, 64, 16, 20);
    call.scale = scale + 4;
    call.reads.push_back(holding(I32, {-4}));
    expectLikeTwin(call);
  }
}

TEST_F(Gemm, RoundsAfterEachPanelAndNotWithinOne) {
  // Above 2048 an f16 is even, so a lone 1 is lost.
  std::vector<double> values(48);
  values[0] = 2048;
  values[16] = values[32] = 1;
  EXPECT_EQ(sumOf(values), 2048);
  std::swap(values[17], values[32]);
  EXPECT_EQ(sumOf(values), 2050);
}

TEST_F(Gemm, ComesBackDownFromSaturation) {
  std::vector<double> values(32);
  values[0] = values[1] = 60000;
  values[16] = -65000;
  EXPECT_EQ(sumOf(values), 65504 - 64992);
  values[1] = HUGE_VAL;
  EXPECT_EQ(sumOf(values), HUGE_VAL);
}

} // namespace
} // namespace tilec::test
