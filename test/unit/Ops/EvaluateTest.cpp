#include "../Evaluator/Values.h"

namespace tilec::test {
namespace {

using enum ScalarType;

TEST(Map, ReadsBroadcastsAndTransposes) {
  constexpr int64_t rows = 301, width = 250;
  Tensor x = randomTensor(I32, {width, rows}, 1), bias = randomTensor(I32, {rows}, 2);
  Task task{TaskKind::Map,
            {},
            {{I32, {rows, width}}},
            parseScalarProgram("a = in0:i32; b = in1:i32; c = sub(a, b); yield c")};
  Tensor result = run(task, {{x, IndexMap::select({rows, width}, {1, 0}, 2)},
                             {bias, IndexMap::select({rows, width}, {0, -1}, 1)}})[0];
  for (int64_t i = 0; i < rows * width; ++i)
    ASSERT_EQ(result.as<int32_t>()[i],
              x.as<int32_t>()[i % width * rows + i / width] - bias.as<int32_t>()[i / width]);
}

TEST(Map, TakesScalarsAndEmptyTensors) {
  ScalarProgram program = parseScalarProgram("a = in0:f16; b = mul(a, a); yield b");
  EXPECT_EQ(valuesOf(run({TaskKind::Map, {}, {{F16, {}}}, program}, {viewOf(F16, {}, {300})})[0]),
            Values{65504});
  EXPECT_EQ(run({TaskKind::Map, {}, {{F16, {3, 0}}}, program}, {viewOf(F16, {3, 0}, {})})[0].shape,
            (Shape{3, 0}));
}

TEST(Reduce, CombinesAlongTheFirstAxis) {
  for (ScalarType type : {F16, F32, I32})
    for (const auto &[combine, want] : {std::pair{Combine::Sum, Values{4, 4}},
                                        {Combine::Max, {5, 6}},
                                        {Combine::Min, {-2, -4}},
                                        {Combine::Product, {-10, -48}}}) {
      Task task{.kind = TaskKind::Reduce, .results = {{type, {2}}}, .combine = combine};
      EXPECT_EQ(valuesOf(run(task, {viewOf(type, {3, 2}, {1, 2, -2, -4, 5, 6})})[0]), want);
    }
}

TEST(Reduce, KeepsTheBitsOfDisjointParts) {
  Task task{.kind = TaskKind::Reduce, .results = {{F16, {2}}}};
  task.disjoint = true;
  Values values = valuesOf(run(task, {viewOf(F16, {2, 2}, {0, -3, -0.0, 0})})[0]);
  EXPECT_TRUE(std::signbit(values[0]));
  EXPECT_EQ(values, (Values{0, -3}));
}

TEST(Reduce, KeepsALongSumAccurate) {
  TensorView tenths{tensorOf(F32, {}, {0.1}), IndexMap::select({3'000'000}, {-1}, 0)};
  expectNear(run({TaskKind::Reduce, {}, {{F32, {}}}}, {tenths})[0], {300'000}, 1);
  EXPECT_EQ(valuesOf(run({TaskKind::Reduce, {}, {{F32, {2}}}}, {viewOf(F32, {0, 2}, {})})[0]),
            (Values{0, 0}));
}

TEST(FoldAndScan, RunInAscendingOrder) {
  ScalarProgram argmax =
      parseScalarProgram("x = in0:f32; i = in1:i32; best = in2:f32; place = in3:i32; "
                         "p = gt(x, best); a = select(p, x, best); b = select(p, i, place); "
                         "yield a, b");
  std::vector<TensorView> operands = {
      viewOf(F32, {3, 2}, {1, -9, 7, 2, 7, 3}),
      {tensorOf(I32, {3}, {0, 1, 2}), IndexMap::select({3, 2}, {0, -1}, 1)},
      viewOf(F32, {2}, {0, 0}),
      viewOf(I32, {2}, {-1, -1})};
  std::vector<Tensor> folded =
      run({TaskKind::Fold, {}, {{F32, {2}}, {I32, {2}}}, argmax}, operands);
  EXPECT_EQ(valuesOf(folded[0]), (Values{7, 3}));
  EXPECT_EQ(valuesOf(folded[1]), (Values{1, 2}));
  std::vector<Tensor> scanned =
      run({TaskKind::Scan, {}, {{F32, {3, 2}}, {I32, {3, 2}}}, argmax}, operands);
  EXPECT_EQ(valuesOf(scanned[0]), (Values{1, 0, 7, 2, 7, 3}));
  EXPECT_EQ(valuesOf(scanned[1]), (Values{0, -1, 1, 1, 1, 2}));
  EXPECT_EQ(valuesOf(operands[2].source), (Values{0, 0}));
}

TEST(Gather, CopiesRows) {
  Tensor result = run({TaskKind::Gather, {}, {{F16, {3, 2}}}},
                      {viewOf(F16, {3, 2}, {1, 2, 3, 4, 5, 6}), viewOf(I32, {3}, {2, 0, 2})})[0];
  EXPECT_EQ(valuesOf(result), (Values{5, 6, 1, 2, 5, 6}));
}

TEST(Scatter, KeepsOrderAndSkipsWhatMisses) {
  Task task{TaskKind::Scatter,
            {},
            {{I32, {2, 2}}},
            parseScalarProgram("u = in0:i32; o = in1:i32; t = mul(o, 10:i32); s = add(t, u); "
                               "yield s")};
  Tensor result = run(task, {viewOf(I32, {2, 2}, {1, 2, 3, 4}), viewOf(I32, {4}, {1, -1, 9, 1}),
                             viewOf(I32, {4, 2}, {5, 6, 0, 0, 0, 0, 7, 8})})[0];
  EXPECT_EQ(valuesOf(result), (Values{1, 2, 357, 468}));
}

TEST(Segments, GivesTheIdentityWhereNothingLands) {
  Task task{.kind = TaskKind::Segments, .results = {{I32, {3, 1}}}, .combine = Combine::Product};
  Tensor result =
      run(task, {viewOf(I32, {4}, {2, -1, 0, 2}), viewOf(I32, {4, 1}, {3, 4, 5, 7})})[0];
  EXPECT_EQ(valuesOf(result), (Values{5, 1, 21}));
}

TEST(Norm, KeepsItsStatisticsInF32) {
  // The squares are far past the range of f16.
  TensorView x = viewOf(F16, {1, 2}, {1000, 7000}), gain = viewOf(F16, {2}, {1, 2});
  Task task{.kind = TaskKind::Norm, .results = {{F16, {1, 2}}}, .factor = 1e-12};
  expectNear(run(task, {x, gain, viewOf(F16, {2}, {10, 20})})[0], {9, 22}, 1e-3);
  task.form = NormForm::Rms;
  expectNear(run(task, {x, gain})[0], {0.2, 2.8}, 1e-3);
}

TEST(Norm, GivesTheMomentsOfEachPart) {
  Task task{
      .kind = TaskKind::Norm, .results = {{F32, {2, 1}}, {F32, {2, 1}}}, .form = NormForm::Moments};
  std::vector<Tensor> moments = run(task, {viewOf(F16, {2, 1, 2}, {1000, 7000, -1, -1})});
  expectNear(moments[0], {4000, -1}, 0);
  expectNear(moments[1], {9e6, 0}, 0);
}

TEST(Softmax, GivesZerosOrNaNForAMaskedRow) {
  TensorView x = viewOf(F32, {2, 2}, {0, std::log(3), -HUGE_VAL, -HUGE_VAL});
  Task task{TaskKind::Softmax, {}, {{F32, {2, 2}}}};
  EXPECT_TRUE(std::isnan(valuesOf(run(task, {x})[0])[2]));
  task.guarded = true;
  expectNear(run(task, {x})[0], {0.25, 0.75, 0, 0}, 1e-6);
}

TEST(Gelu, AddsItsBias) {
  Tensor result = run({TaskKind::Gelu, {}, {{F16, {3}}}},
                      {viewOf(F16, {3}, {0, -2, 9}), viewOf(F16, {3}, {1, 1, 1})})[0];
  expectNear(result, {0.8412, -0.1588, 10}, 1e-3);
}

TEST(Quantize, DividesByThePowerOfTwo) {
  Tensor result = run({TaskKind::Quantize, {}, {{F8E4M3, {3}}}},
                      {viewOf(F16, {3}, {1, -2.125, 100}), viewOf(I32, {}, {-3})})[0];
  EXPECT_EQ(valuesOf(result), (Values{8, -16, 240}));
}

TEST(Evaluate, RefusesOperandsOfAnotherType) {
  std::vector<TensorView> operands = {viewOf(F32, {1, 2}, {1, 2})};
  EXPECT_THROW(evaluate({TaskKind::Softmax, {{F32, {2, 1}}}, {{F32, {2, 1}}}}, operands), Error);
  EXPECT_THROW(run({TaskKind::Merge}, operands), Error);
}

} // namespace
} // namespace tilec::test
