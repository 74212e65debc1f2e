#include "Fixture.h"

#include "tilec/Kernels/Run.h"
#include "tilec/Support/Numbers.h"
#include "tilec/Target/Operands.h"

#include <hwy/targets.h>

#include <cmath>

namespace tilec::test {

Operand KernelTest::garbage(ScalarType type, int64_t bytes, Shape strides) {
  int64_t address = std::ssize(memory.bytes);
  memory.bytes.resize(address + roundUp(bytes, 32) + 32);
  for (int64_t at = address; at < std::ssize(memory.bytes); ++at)
    memory.bytes[at] = static_cast<std::byte>(random() & (type == ScalarType::I1 ? 1 : 0xff));
  return {.address = address, .type = type, .strides = std::move(strides)};
}

Operand KernelTest::numbers(ScalarType type, int64_t bytes, Shape strides, double deviation) {
  Operand operand = garbage(type, bytes, std::move(strides));
  std::normal_distribution<double> normal(0, deviation);
  for (int64_t offset = 0; offset < bytes && isFloat(type); offset += sizeOf(type))
    memory.setNumber(operand.address + offset, type, normal(random));
  return operand;
}

Operand KernelTest::holding(ScalarType type, const std::vector<double> &values, Shape strides) {
  Operand operand = garbage(type, std::ssize(values) * sizeOf(type), std::move(strides));
  for (int64_t i = 0; i < std::ssize(values); ++i)
    memory.setNumber(operand.address + i * sizeOf(type), type, values[i]);
  return operand;
}

static bool isClose(ScalarType type, uint64_t a, uint64_t b, int64_t ulps, double absolute) {
  if (a == b || !isFloat(type))
    return a == b;
  double x = decodeFloat(type, a), y = decodeFloat(type, b);
  if (!std::isfinite(x) || !std::isfinite(y))
    return std::isnan(x) && std::isnan(y);
  return std::abs(static_cast<int64_t>(a - b)) <= ulps || std::abs(x - y) < absolute;
}

static void expectSame(Memory got, const Memory &want, int64_t ulps, double absolute) {
  for (auto [address, type] : want.written) {
    uint64_t a = got.bits(address, type), b = want.bits(address, type);
    ASSERT_TRUE(isClose(type, a, b, ulps, absolute))
        << nameOf(type) << " at " << address << " is " << got.number(address, type) << std::hex
        << " (" << a << "), not " << want.number(address, type) << " (" << b << ")";
    if (a != b)
      got.setBits(address, type, b);
  }
  ASSERT_TRUE(got.bytes == want.bytes) << "a byte outside the results changed";
}

void KernelTest::expectLikeTwin(const Call &call, int64_t ulps, double absolute) {
  verify(call);
  memory.written.clear();
  Memory before = memory, twin = memory;
  runTwin(call, twin);
  EXPECT_FALSE(twin.written.empty());

  for (int64_t disabled : {int64_t{0}, int64_t{HWY_AVX3}, int64_t{HWY_EMU128 - 1}}) {
    hwy::DisableTargets(disabled);
    Memory got = before;
    PreparedCall(call).run({got.bytes.data(), 0}, {});
    if (disabled == 0) {
      expectSame(got, twin, ulps, absolute);
      memory = {got.bytes, twin.written};
    } else {
      SCOPED_TRACE("on a lesser target");
      expectSame(got, memory, 0, 0);
    }
  }
  hwy::DisableTargets(0);
}

} // namespace tilec::test
