// Each figure was computed by the reference formulas that define the machine.

#include "tilec/Target/Timing.h"

#include "tilec/Target/Workload.h"

#include <gtest/gtest.h>

using namespace tilec;
using enum ScalarType;

namespace {

/// From an operand at 0x80000 to one at `to`.
int64_t cycles(Call call, ScalarType in, ScalarType out, int64_t to = 0x90000,
               const Shape &strides = {512}) {
  call.reads = {{.address = 0x80000, .type = in, .strides = strides}};
  call.writes = {{.address = to, .type = out, .strides = strides}};
  return timing::call({}, call);
}

TEST(Timing, Gemm) {
  EXPECT_EQ(timing::gemm(GemmMode::F8, 100, 70, 33, true), 5721);
  EXPECT_EQ(timing::gemm(GemmMode::F32, 3, 9, 17), 1780);
  EXPECT_EQ(timing::gemm(GemmMode::F16F32, 9, 16, 9), 806);
  EXPECT_EQ(timing::peakRate(GemmMode::F8), 128);
  EXPECT_EQ(timing::peakRate(GemmMode::F32), 16);
}

TEST(Timing, RowKernelsTakeTheCheaperOfTheirForms) {
  EXPECT_EQ(cycles({Kernel::Softmax, 7, 100}, F16, F16), 4559);
  EXPECT_EQ(cycles({Kernel::Softmax, 2, 729}, F32, F32), 10814);
  EXPECT_EQ(cycles({Kernel::Norm, 1, 1152}, F16, F16), 6732);
  EXPECT_EQ(
      cycles({.kernel = Kernel::Norm, .rows = 12, .width = 40, .form = NormForm::Rms}, F32, F32),
      5922);
  EXPECT_EQ(cycles({Kernel::Gelu, 3, 100}, F16, F16), 2256);
  EXPECT_EQ(cycles({Kernel::ReduceRows, 1, 999}, F32, F32), 1365);
  EXPECT_EQ(cycles({.kernel = Kernel::ReduceRows, .rows = 12, .width = 9, .combine = Combine::Or},
                   I1, I1),
            1536);
  EXPECT_EQ(cycles({.kernel = Kernel::Gather, .rows = 100, .bytes = 8}, I32, I32), 5100);
  EXPECT_EQ(cycles({.kernel = Kernel::Gather, .rows = 2, .bytes = 400}, I32, I32), 1614);
}

TEST(Timing, ACastInOneElementIsSlower) {
  EXPECT_EQ(cycles({Kernel::Cast, 1, 100}, F16, F32), 754);
  EXPECT_EQ(cycles({Kernel::Cast, 1, 100}, F16, F32, 0x87ff8), 808);
  EXPECT_EQ(cycles({Kernel::CastPanel, 8, 200}, F16, F8E4M3), 2168);
  EXPECT_EQ(cycles({Kernel::CastPanel, 40, 200}, F16, F8E4M3, 0x87000), 8358);
}

TEST(Timing, ACopysWordDividesEverything) {
  Call copy{.kernel = Kernel::CopyStrided, .rows = 7, .bytes = 24};
  EXPECT_EQ(cycles(copy, I8, I8), 554);
  EXPECT_EQ(cycles(copy, I8, I8, 0x90002), 1634);
  EXPECT_EQ(cycles(copy, I8, I8, 0x90000, {26}), 1634);
}

TEST(Timing, ScalarOpsArePricedInTheWiderType) {
  Call map{.kernel = Kernel::Map, .rows = 9, .width = 100};
  map.program = parseScalarProgram(
      "a = in0:f16; b = convert(a):f32; c = erf(b); d = lt(c, 0.5:f32); yield d");
  EXPECT_EQ(
      pricedOps(map.program),
      (std::vector<PricedOp>{{OpClass::Select, F32}, {OpClass::Erf, F32}, {OpClass::Select, F32}}));
  EXPECT_EQ(cycles(map, F16, I1, 0x90000, {512, 1}), 51786);

  Call loop{.kernel = Kernel::Loop, .extents = {7, 5}, .serialLoops = 1, .times = {2, 3}};
  loop.program = parseScalarProgram("a = in0:i64; b = rem(a, 3:i64); yield b");
  EXPECT_EQ(cycles(loop, I64, I64), 6 * 35784);
}

TEST(Timing, OffTheTile) {
  EXPECT_EQ(timing::exchange(1001), 1341);
  EXPECT_EQ(timing::untimedExchange(1001), 1792);
  EXPECT_EQ(timing::transferLength({}, 800, /*paired=*/true), 102);
  EXPECT_EQ(timing::untimedLength({}, 800, /*paired=*/true), 156);
  EXPECT_EQ(timing::transferLength({.exchangeScale = 3}, 800, /*paired=*/false), 67 + 2);
  EXPECT_EQ(timing::link({}, 1000, 3), 2084);
  EXPECT_EQ(timing::host({}, 1'000'000, 5000), 244'286);
}

} // namespace
