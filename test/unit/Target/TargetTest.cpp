#include "tilec/Target/Target.h"

#include "../Support/Expectations.h"
#include "tilec/Support/Files.h"

#include <random>

using namespace tilec;
using test::refuses;

TEST(TargetFile, RoundTrips) {
  Target target{.name = "a \"big\" one", .chips = 4, .memoryLimit = 0x200000};
  EXPECT_EQ(parseTarget(toJson(target), "t.json"), target);
}

TEST(TargetFile, VersionOneStillLoads) {
  Target target = parseTarget(readTextFile(TILEC_TEST_DIR "/samples/target-version-1.json"), "t");
  EXPECT_EQ(target, (Target{.name = "half", .tiles = 736, .linkBytesPerCycle = 34}));
}

TEST(TargetFile, MissingFieldsAreTheDefaults) {
  EXPECT_EQ(parseTarget(R"({"clock_hz": 2e9})", "t"), Target{.clockHz = 2'000'000'000});
}

TEST(TargetFile, MistakesAreNamed) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "not valid JSON"},
      {"{\"tiles\": 4,\n}", "line 2"},
      {std::string(100'000, '['), "one JSON object"},
      {R"({"tiles": {"a": 1}})", "one JSON object"},
      {R"({"version": 2})", "version 2"},
      {R"({"tile": 4})", "no field 'tile'"},
      {R"({"tiles": 4, "tiles": 5})", "'tiles' twice"},
      {R"({"tiles": "4"})", "whole number"},
      {R"({"tiles": 1e30})", "whole number"},
      {R"({"tiles": 0})", "'tiles' is 0"},
      {R"({"tiles": 65536, "chips": 5})", "the limit is 262,144"},
      {R"({"region1_element_bytes": 30000})", "powers of two"},
      {R"({"memory_limit": 8})", "must be above"},
      {R"({"base_code_bytes": 300000})", "runtime and code end at"}};
  for (const auto &[json, words] : cases)
    EXPECT_TRUE(refuses([&] { parseTarget(json, "t.json"); }, words));
}

TEST(TargetFile, DamagedTextIsRefusedOrRoundTrips) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text = toJson({});
    text[random() % text.size()] = trial % 2 ? char(random()) : char('0' + random() % 10);
    try {
      Target target = parseTarget(text, "t.json");
      ASSERT_EQ(parseTarget(toJson(target), "again"), target);
    } catch (const Error &error) {
      ASSERT_EQ(error.place, "t.json");
    }
  }
}
