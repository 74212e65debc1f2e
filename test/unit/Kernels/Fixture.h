#ifndef TILEC_TEST_UNIT_KERNELS_FIXTURE_H
#define TILEC_TEST_UNIT_KERNELS_FIXTURE_H

#include "Twin.h"

#include <gtest/gtest.h>

#include <random>

namespace tilec::test {

/// Lays operands out in a memory of garbage, and holds a call against its twin.
class KernelTest : public testing::Test {
protected:
  int64_t pick(int64_t least, int64_t most) {
    return std::uniform_int_distribution<int64_t>(least, most)(random);
  }

  /// Random bits, which as floats include NaNs, infinities and subnormals.
  Operand garbage(ScalarType type, int64_t bytes, Shape strides = {});
  /// Normally distributed.
  Operand numbers(ScalarType type, int64_t bytes, Shape strides = {}, double deviation = 1);
  Operand holding(ScalarType type, const std::vector<double> &values, Shape strides = {});

  /// A float may differ by `ulps` of its type or by `absolute`. Every other byte must be equal, and
  /// all of Highway's targets must give the same values. Leaves the result in `memory`.
  void expectLikeTwin(const Call &call, int64_t ulps = 0, double absolute = 0);

  std::mt19937_64 random{1};
  Memory memory;
};

} // namespace tilec::test

#endif // TILEC_TEST_UNIT_KERNELS_FIXTURE_H
