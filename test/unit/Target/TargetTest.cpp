#include "tilec/Target/Target.h"

#include "../Support/Expectations.h"
#include "tilec/Support/Files.h"
#include "tilec/Target/Settings.h"
#include "tilec/Target/Timing.h"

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

TEST(TargetFile, VersionTwoLoads) {
  Target target = parseTarget(readTextFile(TILEC_TEST_DIR "/samples/target-version-2.json"), "t");
  EXPECT_EQ(target, (Target{.name = "roomy",
                            .region1Base = 0xc0000,
                            .memoryLimit = 0x4c000 + 1275744,
                            .region0Element = 0x8000,
                            .region1Element = 0x10000,
                            .matrixUnitScale = 2,
                            .exchangeScale = 1.5,
                            .hostLatencyCycles = 200,
                            .linkLatencyCycles = 100}));
}

TEST(TargetFile, EitherFormOfTheMemoryMayBeEdited) {
  auto edited = [](std::string_view from, std::string_view to) {
    std::string text = toJson({});
    return parseTarget(text.replace(text.find(from), from.size(), to), "t");
  };
  EXPECT_EQ(edited("949168", "2000000"), Target{.memoryLimit = 2'000'000});
  EXPECT_EQ(edited("637872", "2000000"), withSettings({}, {{"tile_memory_bytes=2e6"}}));
}

TEST(TargetFile, WithoutItsKeyTheHostsLatencyFollowsTheClock) {
  EXPECT_EQ(hostLatencyOf(parseTarget(R"({"version": 1, "clock_hz": 3e9})", "t")), 30'000);
  EXPECT_EQ(hostLatencyOf(withSettings({}, {{"clock_hz=3e9"}})), 15'000);
}

TEST(Settings, TheValuesOfC600ChangeNothing) {
  const std::string settings[] = {"tile_memory_bytes=637872", "matrix_unit_scale=1",
                                  "exchange_scale=1", "host_latency_cycles=15000",
                                  "link_latency_cycles=375"};
  EXPECT_EQ(withSettings({}, settings), Target{});
}

TEST(Settings, EverySizeOfMemoryGivesAValidMap) {
  for (int64_t bytes = 128 << 10; bytes <= 64'000'000; bytes = roundUp(bytes + bytes / 50, 8)) {
    Target target = withSettings({}, {{fmt::format("tile_memory_bytes={}", bytes)}});
    ASSERT_EQ(target.tileMemoryBytes(), bytes);
    ASSERT_GE(target.memoryLimit - target.region1Base, 4 * target.region1Element) << bytes;
    ASSERT_EQ(parseTarget(toJson(target), "again"), target);
  }
}

TEST(Settings, EachMovesTheCostThatItNames) {
  auto with = [](const std::string &setting) { return withSettings({}, {{setting}}); };
  // Four panels of 4 × 100 + 157 cycles, after 420 to start.
  EXPECT_EQ(timing::gemm(with("matrix_unit_scale=2"), GemmMode::F16, 100, 32, 32), 420 + 2 * 557);
  EXPECT_EQ(timing::peakRate(with("matrix_unit_scale=2"), GemmMode::F16), 128);
  EXPECT_EQ(timing::host(with("host_latency_cycles=7"), 0, 5000), 2 * 7);
  EXPECT_EQ(timing::link(with("link_latency_cycles=10"), 17, 3), 900 + 3 * 10 + 1);
}

TEST(Settings, MistakesAreNamed) {
  EXPECT_REFUSED(withSettings({}, {{"tiles"}}), "KEY=VALUE");
  EXPECT_REFUSED(withSettings({}, {{"hbm=1"}}), "the fields are name, tile_memory_bytes, chips");
  EXPECT_REFUSED(withSettings({}, {{"exchange_scale=nan"}}), "must be a number");
  EXPECT_REFUSED(withSettings({}, {{"chips=\xff"}}), "whole number");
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
      {R"({"version": 3})", "version 3"},
      {R"({"matrix_unit_scale": 0})", "from 0.01 to 1000"},
      {R"({"host_latency_cycles": -1})", "from 0 to"},
      {R"({"tile_memory_bytes": 1000})", "from 131,072 to"},
      {R"({"tile_memory_bytes": 1e6, "memory_limit": 2e6})", "'memory_limit' leaves 1688704"},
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
