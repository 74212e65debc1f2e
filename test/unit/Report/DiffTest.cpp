#include "Sample.h"
#include "tilec/Report/Report.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace tilec {
namespace {

/// Whether the diff has this line, however its columns are padded.
testing::AssertionResult hasLine(const std::string &diff, const std::string &line) {
  std::string text = diff;
  auto padding =
      std::ranges::unique(text, [](char a, char b) { return (a == ' ' || a == '\n') && b == ' '; });
  text.erase(padding.begin(), padding.end());
  if (text.find('\n' + line + '\n') != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << diff;
}

TEST(Diff, SaysWhenNothingDiffers) {
  std::string diff = renderDiff(sample::executable(), sample::executable());
  EXPECT_TRUE(hasLine(diff, "23,838 23,838 modelled cycles"));
  EXPECT_TRUE(hasLine(diff, "Every operation has the same grid, precision and cycles."));
}

TEST(Diff, PutsTheLargestChangeFirst) {
  std::string diff = renderDiff(sample::executable(4), sample::executable(3));
  EXPECT_TRUE(hasLine(diff, "31,784 23,838 -7,946 (-25.0%) modelled cycles"));
  EXPECT_TRUE(hasLine(diff, "29,664 22,248 -7,416 (-25.0%) clear\n"
                            "2,120 1,590 -530 (-25.0%) fetch"));
}

TEST(Diff, MatchesOperationsByName) {
  Executable changed = sample::executable();
  changed.programs[0].operations[0].name = "load";
  changed.programs[0].operations[1].grid[1].chunks = 2;
  std::string diff = renderDiff(sample::executable(), changed);
  EXPECT_TRUE(hasLine(diff, "1,590 0 -1,590 (-100.0%) fetch\nf16 → absent"));
  EXPECT_TRUE(hasLine(diff, "0 1,590 +1,590 load"));
  EXPECT_TRUE(hasLine(diff, "f16, rows 2 → f16, rows 2 × columns 1 (2 chunks)"));
}

TEST(Diff, KeepsControlCharactersFromTheTerminal) {
  Executable changed = sample::executable();
  changed.programs[0].operations[0].name = "red\x1b[31m";
  std::string diff = renderDiff(sample::executable(), changed);
  EXPECT_NE(diff.find("red"), std::string::npos);
  EXPECT_EQ(diff.find('\x1b'), std::string::npos);
}

} // namespace
} // namespace tilec
