#include "tilec/Support/Text.h"

#include <gtest/gtest.h>

using namespace tilec;

TEST(Text, Quantities) {
  EXPECT_EQ(withCommas(-100), "-100");
  EXPECT_EQ(withCommas(1'234'567), "1,234,567");
  EXPECT_EQ(withCommas(INT64_MIN), "-9,223,372,036,854,775,808");
  EXPECT_EQ(humanBytes(999), "999 bytes");
  EXPECT_EQ(humanBytes(999'600), "1.00 MB");
  EXPECT_EQ(humanSeconds(0.01234), "12.3 ms");
  EXPECT_EQ(countOf(1472, "tile"), "1,472 tiles");
}

TEST(Text, PrintableKeepsOnlyHarmlessUtf8) {
  EXPECT_EQ(printable("é</b>😀"), "é</b>😀");
  EXPECT_EQ(printable("\033[2J\n\xc0\x80\xe2\x82"), R"(\x1b[2J\x0a\xc0\x80\xe2\x82)");
  EXPECT_EQ(printable("\xed\xa0\x80"), R"(\xed\xa0\x80)"); // A surrogate.
}
