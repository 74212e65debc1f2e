#include "tilec/Support/Numbers.h"

#include <gtest/gtest.h>

#include <cmath>

using namespace tilec;
using enum ScalarType;

TEST(Numbers, KnownCodes) {
  EXPECT_EQ(decodeFloat(F8E4M3, 0x7f), 240);
  EXPECT_EQ(decodeFloat(F8E4M3, 0x01), 0x1p-10);
  EXPECT_EQ(decodeFloat(F8E5M2, 0xff), -57344);
  EXPECT_EQ(decodeFloat(F16, 0x3c00), 1);
  EXPECT_EQ(decodeFloat(F16, 0x0001), 0x1p-24);
  EXPECT_EQ(decodeFloat(BF16, 0xc040), -3);
  EXPECT_TRUE(std::isnan(decodeFloat(F8E5M2, 0x80)));
}

TEST(Numbers, EveryMidpointRoundsToEven) {
  for (auto [type, largest] :
       {std::pair(F8E4M3, 0x7f), {F8E5M2, 0x7f}, {F16, 0x7bff}, {BF16, 0x7f7f}})
    for (int code = 0; code < largest; ++code) {
      double low = decodeFloat(type, code), high = decodeFloat(type, code + 1);
      double middle = (low + high) / 2;
      ASSERT_EQ(encodeFloat(type, low), code);
      ASSERT_EQ(encodeFloat(type, middle), code + code % 2);
      ASSERT_EQ(encodeFloat(type, std::nextafter(middle, low)), code);
      ASSERT_EQ(decodeFloat(type, encodeFloat(type, -std::nextafter(middle, high))), -high);
    }
}

TEST(Numbers, Overflow) {
  EXPECT_EQ(encodeFloat(F16, 65520), 0x7bff);
  EXPECT_EQ(encodeFloat(F16, -1e300), 0xfbff);
  EXPECT_EQ(encodeFloat(F16, INFINITY), 0x7c00);
  EXPECT_EQ(encodeFloat(BF16, 3.4e38), 0x7f80);
  EXPECT_EQ(encodeFloat(F8E4M3, -INFINITY), 0xff);
  EXPECT_EQ(encodeFloat(F8E5M2, 1e5), 0x7f);
}

TEST(Numbers, F8HasOneZeroAndOneNan) {
  EXPECT_EQ(encodeFloat(F8E4M3, -1e-9), 0);
  EXPECT_EQ(encodeFloat(F8E4M3, NAN), 0x80);
  EXPECT_EQ(encodeFloat(F16, -0.0), 0x8000);
}

TEST(Numbers, IntegersWrap) {
  EXPECT_EQ(encodeInteger(I8, -2), 0xfe);
  EXPECT_EQ(decodeInteger(I16, 0x1'8000), -32768);
  EXPECT_EQ(decodeInteger(I1, encodeInteger(I1, -1)), 1);
  EXPECT_EQ(decodeInteger(I64, encodeInteger(I64, INT64_MIN)), INT64_MIN);
}
