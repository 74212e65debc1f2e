#include "tilec/Planner/PlanFile.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <random>

namespace tilec::test {
namespace {

TEST(Pattern, MatchesWholeNames) {
  EXPECT_TRUE(matchesPattern("layers.*.fc?", "layers.11.mlp.fc2"));
  EXPECT_FALSE(matchesPattern("layers.*.fc?", "layers.11.mlp.fc2/gelu"));
  EXPECT_TRUE(matchesPattern("head|patches", "patches"));
  EXPECT_FALSE(matchesPattern("head|patches", "head.patches"));
}

TEST(Pattern, RangesTakeWholeNumbers) {
  for (int layer = 0; layer < 120; ++layer)
    EXPECT_EQ(matchesPattern("layers.{2..11}.fc", fmt::format("layers.{}.fc", layer)),
              layer >= 2 && layer <= 11)
        << layer;
}

TEST(Pattern, AnyNameMatchesItself) {
  for (const char *name : {"a|b", "{2..5}", "{", ""})
    EXPECT_TRUE(matchesPattern(name, name)) << name;
}

bool matchesByTrial(std::string_view pattern, std::string_view name) {
  if (pattern.empty())
    return name.empty();
  if (pattern[0] == '*')
    return matchesByTrial(pattern.substr(1), name) ||
           (!name.empty() && matchesByTrial(pattern, name.substr(1)));
  return !name.empty() && (pattern[0] == '?' || pattern[0] == name[0]) &&
         matchesByTrial(pattern.substr(1), name.substr(1));
}

TEST(Pattern, AgreesWithTryingEverySplit) {
  std::mt19937 random(1);
  auto textOf = [&](std::string_view letters) {
    std::string text(random() % 7, ' ');
    std::ranges::generate(text, [&] { return letters[random() % letters.size()]; });
    return text;
  };
  for (int trial = 0; trial < 20000; ++trial) {
    std::string pattern = textOf("ab*?"), name = textOf("ab");
    ASSERT_EQ(matchesPattern(pattern, name), matchesByTrial(pattern, name))
        << pattern << " on " << name;
  }
}

} // namespace
} // namespace tilec::test
