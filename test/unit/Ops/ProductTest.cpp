#include "../Evaluator/Values.h"

#include "tilec/Support/Parallel.h"

#include <algorithm>

namespace tilec::test {
namespace {

using enum ScalarType;

Values productOf(const TensorView &left, const TensorView &right) {
  Shape shape = left.map.shape();
  int64_t rows = shape[1], inner = shape[2], width = right.map.shape()[1];
  Values a = valuesOf(materialize(left)), b = valuesOf(materialize(right));
  Values sums(shape[0] * rows * width);
  for (int64_t i = 0; i < std::ssize(sums); ++i)
    for (int64_t k = 0; k < inner; ++k)
      sums[i] += a[i / width * inner + k] * b[(i / width / rows * width + i % width) * inner + k];
  return sums;
}

TEST(Contract, MultipliesViewsOfAnyOrder) {
  for (ScalarType type : {F32, F16, I32})
    for (auto [rows, inner, width] :
         {std::array<int64_t, 3>{1, 1, 1}, {7, 600, 19}, {400, 9, 5}, {3, 11, 290}, {2, 0, 3}}) {
      TensorView left = TensorView::whole(randomTensor(type, {2, rows, inner}, 1));
      TensorView right{randomTensor(type, {inner, width}, 2),
                       IndexMap::select({2, width, inner}, {-1, 1, 0}, 2)};
      Task task{TaskKind::Contract, {}, {{type == I32 ? I32 : F32, {2, rows, width}}}};
      expectNear(run(task, {left, right})[0], productOf(left, right), 1e-3);
      expectNear(run({TaskKind::Contract, {}, {{task.results[0].element, {2, width, rows}}}},
                     {right, left})[0],
                 productOf(right, left), 1e-3);
    }
}

TEST(Contract, ScalesCodesAndSaturatesOnce) {
  Tensor result =
      run({TaskKind::Contract, {}, {{F16, {1, 3}}}},
          {viewOf(F8E4M3, {1, 2}, {240, 240}), viewOf(F8E4M3, {3, 2}, {1, 2, 240, 240, 240, -240}),
           viewOf(I32, {}, {2})})[0];
  EXPECT_EQ(valuesOf(result), (Values{2880, 65504, 0}));
}

TEST(Contract, DoesNotDependOnThreads) {
  TensorView x = TensorView::whole(randomTensor(F32, {400, 70}, 1));
  Task task{TaskKind::Contract, {}, {{F32, {400, 400}}}};
  setThreads(1);
  Tensor alone = run(task, {x, x})[0];
  setThreads(0);
  EXPECT_EQ(valuesOf(run(task, {x, x})[0]), valuesOf(alone));
}

Values attend(const Task &task, const std::vector<TensorView> &operands) {
  Shape shape = task.results[0].shape;
  int64_t keys = operands[1].map.shape()[1], width = shape[2];
  Values scores = productOf(operands[0], operands[1]), v = valuesOf(materialize(operands[2]));
  Values bias = operands.size() > 3 ? valuesOf(materialize(operands[3])) : Values(scores.size());
  Values out(product(shape));
  for (int64_t row = 0; row < shape[0] * shape[1]; ++row) {
    int64_t seen = task.causal ? std::min(row % shape[1] + task.diagonal + 1, keys) : keys;
    auto weight = [&](int64_t key) {
      return std::exp(scores[row * keys + key] * task.factor + bias[row * keys + key]);
    };
    double sum = 0;
    for (int64_t key = 0; key < seen; ++key)
      sum += weight(key);
    for (int64_t key = 0; key < seen; ++key)
      for (int64_t i = 0; i < width; ++i)
        out[row * width + i] += weight(key) / sum * v[(row / shape[1] * keys + key) * width + i];
  }
  return out;
}

TEST(Attention, SharesKeysBetweenHeadsAndMasks) {
  for (int64_t queries : {5, 390})
    for (int variant = 0; variant < 4; ++variant) {
      // Four heads on two sets of keys and values.
      auto grouped = [](int64_t width, uint64_t seed) {
        return TensorView{
            randomTensor(F32, {2, 21, width}, seed),
            {{{2, 2}, {21}, {width}}, {{0, {1, 0, 0, 0}}, {0, {0, 0, 1, 0}}, {0, {0, 0, 0, 1}}}}};
      };
      std::vector<TensorView> operands = {TensorView::whole(randomTensor(F32, {4, queries, 6}, 1)),
                                          grouped(6, 2), grouped(3, 3)};
      if (variant & 1)
        operands.push_back(
            {randomTensor(F32, {21}, 4), IndexMap::select({4, queries, 21}, {-1, -1, 0}, 1)});
      Task task{.kind = TaskKind::Attention,
                .results = {{F32, {4, queries, 3}}},
                .factor = 0.4,
                .causal = variant >= 2,
                .diagonal = -2,
                .guarded = true};
      expectNear(run(task, operands)[0], attend(task, operands), 1e-5);
    }
}

} // namespace
} // namespace tilec::test
