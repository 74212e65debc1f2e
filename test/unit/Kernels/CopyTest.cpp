#include "Fixture.h"

#include "tilec/Kernels/Run.h"

namespace tilec::test {
namespace {

using enum ScalarType;
using Copies = KernelTest;

TEST_F(Copies, CopyAndFill) {
  for (int64_t bytes : {8, 40, 1000}) {
    expectLikeTwin({.kernel = Kernel::Copy,
                    .bytes = bytes,
                    .reads = {garbage(F16, bytes)},
                    .writes = {garbage(F16, bytes)}});
    expectLikeTwin({.kernel = Kernel::Fill,
                    .bytes = bytes,
                    .pattern = random(),
                    .writes = {garbage(F32, bytes)}});
  }
}

TEST_F(Copies, StridedInEitherDirection) {
  for (int64_t bytes : {1, 2, 3, 7, 8, 13, 32, 33, 100, 300})
    for (int64_t direction : {-1, 0, 1}) {
      int64_t rows = pick(1, 40), pitch = bytes + pick(0, 1);
      Operand from = garbage(F16, rows * pitch, {direction * pitch});
      from.address += direction < 0 ? (rows - 1) * pitch : 0;
      expectLikeTwin({.kernel = Kernel::CopyStrided,
                      .rows = rows,
                      .bytes = bytes,
                      .reads = {from},
                      .writes = {garbage(F16, rows * (bytes + 1), {bytes + pick(0, 1)})}});
    }
}

TEST_F(Copies, Transpose) {
  for (ScalarType type : {I8, I16, I32})
    for (int trial = 0; trial < 12; ++trial) {
      int64_t rows = trial == 0 ? 1 : pick(1, 50), width = trial == 1 ? 1 : pick(1, 50);
      int64_t from = roundUp(width * sizeOf(type), 8), to = roundUp(rows * sizeOf(type), 8);
      expectLikeTwin({.kernel = Kernel::Transpose,
                      .rows = rows,
                      .width = width,
                      .reads = {garbage(type, rows * from, {from})},
                      .writes = {garbage(type, width * to, {to})}});
    }
}

TEST_F(Copies, GatherGivesZerosForRowsHeldElsewhere) {
  expectLikeTwin({.kernel = Kernel::Gather,
                  .rows = 6,
                  .inner = 5,
                  .bytes = 12,
                  .counters = {{10}},
                  .reads = {garbage(F16, 80, {16}), holding(I32, {14, 9, 10, 15, -1, 12})},
                  .writes = {garbage(F16, 72, {12})}});
}

TEST_F(Copies, TimesAdvancesAndCountersMoveTogether) {
  constexpr int64_t base = 0x4c000;
  Operand out = holding(I64, std::vector<double>(40), {0, 8});
  int64_t first = out.address;
  out.address += base + 8;
  out.times = {24, 8};
  out.advance = {80, -8};
  Call call{.kernel = Kernel::Map,
            .program = parseScalarProgram("a = index1:i64; yield a"),
            .counters = {{}, {100, {10, 1}}},
            .times = {3, 2},
            .writes = {out}};
  PreparedCall(call).run({memory.bytes.data(), base}, Shape{2, 1});

  // The counter is 100 + 2 × 10 + 1, and the first word is 1 + 2 × 10 − 1.
  for (int64_t word = 0; word < 40; ++word) {
    bool written = word >= 20 && word < 29 && (word - 20) % 3 < 2;
    EXPECT_EQ(memory.number(first + 8 * word, I64), written ? 121 : 0) << word;
  }
}

} // namespace
} // namespace tilec::test
