#ifndef TILEC_TEST_UNIT_EVALUATOR_VALUES_H
#define TILEC_TEST_UNIT_EVALUATOR_VALUES_H

#include "tilec/Ops/Evaluate.h"
#include "tilec/Support/Numbers.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>

namespace tilec::test {

using Values = std::vector<double>;

inline Tensor tensorOf(ScalarType type, Shape shape, const Values &values) {
  Tensor tensor = Tensor::allocate(type, std::move(shape));
  for (int64_t i = 0; i < tensor.elements(); ++i) {
    uint64_t bits = isFloat(type) ? encodeFloat(type, values.at(i))
                                  : encodeInteger(type, static_cast<int64_t>(values.at(i)));
    std::memcpy(tensor.data.get() + i * sizeOf(type), &bits, sizeOf(type));
  }
  return tensor;
}

inline Values valuesOf(const Tensor &tensor) {
  Values values(tensor.elements());
  for (size_t i = 0; i < values.size(); ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, tensor.data.get() + i * sizeOf(tensor.type), sizeOf(tensor.type));
    values[i] = isFloat(tensor.type) ? decodeFloat(tensor.type, bits)
                                     : static_cast<double>(decodeInteger(tensor.type, bits));
  }
  return values;
}

inline Tensor randomTensor(ScalarType type, const Shape &shape, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal(0, isFloat(type) ? 1 : 40);
  Values values(product(shape));
  for (double &value : values)
    value = normal(random);
  return tensorOf(type, shape, values);
}

inline TensorView viewOf(ScalarType type, Shape shape, const Values &values) {
  return TensorView::whole(tensorOf(type, std::move(shape), values));
}

/// Fills in the task's operand types.
inline std::vector<Tensor> run(Task task, const std::vector<TensorView> &operands) {
  for (const TensorView &operand : operands)
    task.operands.push_back({operand.source.type, operand.map.shape()});
  return evaluate(task, operands);
}

inline void expectNear(const Tensor &tensor, const Values &want, double tolerance) {
  Values got = valuesOf(tensor);
  ASSERT_EQ(got.size(), want.size());
  for (size_t i = 0; i < got.size(); ++i)
    ASSERT_NEAR(got[i], want[i], tolerance) << "at " << i;
}

} // namespace tilec::test

#endif // TILEC_TEST_UNIT_EVALUATOR_VALUES_H
