#include "Fixtures.h"

namespace tilec {
namespace {

using enum ScalarType;

template <typename T> StoredTensor unsignedOf(ScalarType type, const std::vector<T> &values) {
  return {"", tensorOf(type, values), true};
}

TEST(Coerce, UnsignedOfTheSameWidthIsTakenBitForBit) {
  StoredTensor stored = unsignedOf<uint8_t>(I8, {200});
  EXPECT_EQ(coerce(stored, I8, "x").data, stored.tensor.data);
}

TEST(Coerce, WideningKeepsTheValue) {
  EXPECT_EQ(*coerce(tensorOf<int32_t>(I32, {-1}), I64, "x").as<int64_t>(), -1);
  EXPECT_EQ(*coerce(unsignedOf<uint32_t>(I32, {0xffffffff}), I64, "x").as<int64_t>(), 0xffffffff);
  EXPECT_EQ(*coerce(tensorOf<uint8_t>(I1, {1}), I64, "x").as<int64_t>(), 1);
}

TEST(Coerce, NarrowingRefusesAChangedValue) {
  EXPECT_EQ(valuesOf<int8_t>(coerce(tensorOf<int64_t>(I64, {-128, 127}), I8, "x")),
            (std::vector<int8_t>{-128, 127}));
  EXPECT_EQ(valuesOf<uint8_t>(coerce(tensorOf<int64_t>(I64, {0, 1}), I1, "x")),
            (std::vector<uint8_t>{0, 1}));

  Tensor ids = tensorOf<int64_t>(I64, {0, 0, 128, 0});
  ids.shape = {2, 2};
  EXPECT_REFUSED(
      coerce(ids, I8, "input 'ids'"),
      "input 'ids' holds i64, and the model wants i8, which cannot hold the value 128 at [1, 0]");
  EXPECT_REFUSED(coerce(tensorOf<int8_t>(I8, {-1}), I1, "x"), "the value -1");
  EXPECT_REFUSED(coerce(unsignedOf<uint64_t>(I64, {~uint64_t{0}}), I32, "x"),
                 "the value 18446744073709551615");
}

TEST(Coerce, IntegersAndFloatsDoNotMix) {
  EXPECT_REFUSED(coerce(tensorOf<float>(F32, {1}), I64, "x"), "holds f32, and the model wants i64");
  EXPECT_REFUSED(coerce(unsignedOf<uint16_t>(I16, {1}), BF16, "x"),
                 "holds u16, and the model wants bf16");
}

TEST(Coerce, FloatsRoundToNearest) {
  EXPECT_EQ(*coerce(tensorOf<double>(F64, {0.1}), F32, "x").as<float>(), 0.1F);
  // 1 + 2^-8 lies midway between two bf16 values, and 1 is the even one.
  EXPECT_EQ(
      valuesOf<uint16_t>(coerce(tensorOf<float>(F32, {1 + 0x1p-8F, 1 + 0x1.8p-8F}), BF16, "x")),
      (std::vector<uint16_t>{0x3f80, 0x3f81}));
  EXPECT_EQ(valuesOf<float>(coerce(tensorOf<uint16_t>(F16, {0xc000, 1}), F32, "x")),
            (std::vector{-2.0F, 0x1p-24F}));
}

TEST(Coerce, WarnsOfAFloatPastTheRange) {
  testing::internal::CaptureStderr();
  coerce(tensorOf<float>(F32, {65504, 1e6}), F16, "x");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "1 value past the range of the model's f16",
                      testing::internal::GetCapturedStderr());
}

TEST(Coerce, WarnsOfAnF32MaskThatIsInfiniteInBf16) {
  testing::internal::CaptureStderr();
  Tensor mask = coerce(tensorOf<float>(F32, {-0x1.fep127F, -0x1.fffffep127F}), BF16, "x");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "1 value past the range of the model's bf16",
                      testing::internal::GetCapturedStderr());
  EXPECT_EQ(valuesOf<uint16_t>(mask), (std::vector<uint16_t>{0xff7f, 0xff80}));
}

} // namespace
} // namespace tilec
