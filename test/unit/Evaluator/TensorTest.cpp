#include "Values.h"

namespace tilec::test {
namespace {

using enum ScalarType;

/// One element at a time, from the definition of an index map.
Values lookUp(const TensorView &view) {
  Shape extents = view.map.extents(), strides = rowMajorStrides(extents);
  Shape sourceStrides = rowMajorStrides(view.source.shape);
  Values source = valuesOf(view.source), values(product(extents));
  for (int64_t flat = 0; flat < std::ssize(values); ++flat) {
    auto at = [&](const Linear &linear) {
      int64_t value = linear.offset;
      for (size_t digit = 0; digit < extents.size(); ++digit)
        value += linear.steps[digit] * (flat / strides[digit] % extents[digit]);
      return value;
    };
    bool holds = true;
    for (const Guard &guard : view.map.guards)
      holds = holds && at(guard.value) >= 0 && at(guard.value) < guard.limit;
    int64_t index = 0;
    for (size_t axis = 0; axis < sourceStrides.size(); ++axis)
      index += at(view.map.source[axis]) * sourceStrides[axis];
    values[flat] = holds ? source.at(index) : static_cast<double>(view.fill);
  }
  return values;
}

TEST(Materialize, AgreesWithTheDefinitionOnRandomMaps) {
  std::mt19937_64 random(1);
  auto pick = [&](int64_t least, int64_t most) {
    return std::uniform_int_distribution<int64_t>(least, most)(random);
  };
  for (int trial = 0; trial < 400; ++trial) {
    Shape shape(pick(0, 3));
    for (int64_t &extent : shape)
      extent = pick(1, 12);
    TensorView view{randomTensor(ScalarType(pick(1, 4)), shape, trial), {}, 7};
    for (int64_t axis = pick(0, 3); axis > 0; --axis)
      view.map.digits.push_back(pick(0, 2) ? Shape{pick(1, 9)} : Shape{pick(1, 3), pick(1, 3)});
    for (int64_t extent : shape) {
      Linear index{pick(-1, extent), Shape(view.map.extents().size())};
      for (int64_t &step : index.steps)
        step = pick(0, 1) * pick(-2, 2);
      view.map.source.push_back(index);
      view.map.guards.push_back({index, extent});
    }
    if (trial % 2 == 0)
      view.map.simplify();
    ASSERT_EQ(valuesOf(materialize(view)), lookUp(view)) << "trial " << trial;
  }
}

TEST(Materialize, TransposesInTiles) {
  for (ScalarType type : {I8, F16, F32, I64})
    for (const Shape &axes : {Shape{0, 2, 1}, Shape{2, 1, 0}, Shape{1, 0, 2}}) {
      Shape shape = {2, 139, 133};
      Shape turned = {shape[axes[0]], shape[axes[1]], shape[axes[2]]};
      TensorView view{randomTensor(type, shape, 1), IndexMap::select(turned, axes, 3)};
      ASSERT_EQ(valuesOf(materialize(view)), lookUp(view));
    }
}

TEST(Materialize, SharesAContiguousRun) {
  Tensor source = randomTensor(F32, {6, 4}, 1);
  EXPECT_EQ(materialize(TensorView::whole(source)).data, source.data);
  EXPECT_EQ(materialize({source, *IndexMap::reshape({6, 4}, {2, 12})}).data, source.data);
  EXPECT_EQ(materialize({source, IndexMap::slice({6, 4}, {2, 4}, {3, 0})}).as<float>(),
            source.as<float>() + 12);
}

TEST(Concatenate, JoinsAlongEitherAxis) {
  std::vector<Tensor> parts = {tensorOf(F16, {2, 2}, {1, 2, 3, 4}),
                               tensorOf(F16, {2, 2}, {5, 6, 7, 8})};
  EXPECT_EQ(valuesOf(concatenate(parts, 0)), (Values{1, 2, 3, 4, 5, 6, 7, 8}));
  parts.insert(parts.begin() + 1, tensorOf(F16, {2, 0}, {}));
  Tensor joined = concatenate(parts, 1);
  EXPECT_EQ(joined.shape, (Shape{2, 4}));
  EXPECT_EQ(valuesOf(joined), (Values{1, 2, 5, 6, 3, 4, 7, 8}));
}

TEST(Convert, RoundsAndSaturates) {
  for (ScalarType from : {F32, F64}) {
    Tensor source = tensorOf(from, {4}, {2049, -1e6, -2.75, HUGE_VAL});
    EXPECT_EQ(valuesOf(convert(source, F16)), (Values{2048, -65504, -2.75, HUGE_VAL}));
    EXPECT_EQ(valuesOf(convert(source, F8E4M3)), (Values{240, -240, -2.75, 240}));
    EXPECT_EQ(valuesOf(convert(source, I8)), (Values{127, -128, -2, 127}));
  }
  EXPECT_EQ(valuesOf(convert(tensorOf(I1, {2}, {1, 0}), F32)), (Values{1, 0}));
  EXPECT_EQ(valuesOf(convert(tensorOf(I8, {}, {-3}), F64)), Values{-3});
}

TEST(LargestMagnitude, IgnoresWhatIsNotFinite) {
  Values values(40000, 1);
  values[5] = NAN;
  values[6] = -HUGE_VAL;
  values[39999] = -12;
  for (ScalarType type : {F16, F32, F64})
    EXPECT_EQ(largestMagnitude(tensorOf(type, {40000}, values)), 12);
  EXPECT_EQ(largestMagnitude(tensorOf(I32, {2}, {3, -9})), 9);
  EXPECT_EQ(largestMagnitude(tensorOf(F32, {0}, {})), 0);
}

TEST(Compare, ReportsEachFigure) {
  Comparison result =
      compare(tensorOf(F16, {2, 2}, {3, 4, 0, 0}), tensorOf(F32, {2, 2}, {4, 3, 0, 0}));
  EXPECT_DOUBLE_EQ(result.cosine, 24.0 / 25);
  EXPECT_EQ(result.largestError, 1);
  EXPECT_EQ(result.saturated, 0);
  EXPECT_EQ(result.argmaxAgreement, 0.5);

  Tensor wide = tensorOf(F32, {3}, {1e6, -1e6, 300});
  EXPECT_EQ(compare(convert(wide, F16), wide).saturated, 2);
  EXPECT_EQ(compare(convert(wide, F8E4M3), wide).saturated, 3);
}

TEST(Compare, NeverHidesANaN) {
  Tensor odd = tensorOf(F32, {3}, {1, NAN, -HUGE_VAL}), zeros = tensorOf(F32, {3}, {0, 0, 0});
  EXPECT_EQ(compare(odd, odd).cosine, 1);
  EXPECT_EQ(compare(zeros, zeros).cosine, 1);
  EXPECT_EQ(compare(tensorOf(F32, {3}, {1, 1, 1}), zeros).cosine, 0);
  Comparison result = compare(odd, tensorOf(F32, {3}, {1, 0, -HUGE_VAL}));
  EXPECT_EQ(result.cosine, 0);
  EXPECT_EQ(result.largestError, HUGE_VAL);
  EXPECT_THROW(compare(odd, tensorOf(F32, {1}, {1})), Error);
}

} // namespace
} // namespace tilec::test
