#include "tilec/Planner/PlanFile.h"

#include "../Support/Expectations.h"
#include "tilec/Support/Files.h"

#include <algorithm>
#include <random>

namespace tilec::test {
namespace {

TEST(PlanFile, ReadsVersionOne) {
  PlanFile wanted{planner::Policy{200000, -1, 0.5, 2, true},
                  {{"layers.*.fc1",
                    Precision::F8,
                    {.grid = {{"rows", 4}, {"cols", 54}, {"inner", 6}},
                     .chunks = 2,
                     .tileOrder = {"inner", "cols", "rows"},
                     .paired = true,
                     .swap = false,
                     .panel = std::pair("", 0)},
                    {.grid = {{"d0", 729}}, .panel = std::pair("d1", 16)}},
                   {.name = "layers.{0..3}.attention", .pin = {.blocks = {{"keys", 112}}}},
                   {"patches|head", Precision::F16}}};
  EXPECT_EQ(parsePlan(readTextFile(TILEC_TEST_DIR "/samples/plan-version-1.json"), "sample"),
            wanted);
}

TEST(PlanFile, ReadsVersionTwo) {
  PlanFile wanted{.entries = {{"head", Precision::F16}},
                  .mesh = Mesh{.replicas = 2, .stages = 3, .microbatches = 4},
                  .economy = Economy{1000, 5000, 2}};
  EXPECT_EQ(parsePlan(readTextFile(TILEC_TEST_DIR "/samples/plan-version-2.json"), "sample"),
            wanted);
  EXPECT_EQ(parsePlan(toJson(wanted), "written"), wanted);
}

Pin randomPin(std::mt19937 &random) {
  auto sometimes = [&] { return random() % 2; };
  auto size = [&] { return int64_t(1 + random() % 2000); };
  Pin pin;
  for (const char *axis : {"rows", "cols", "inner"}) {
    if (sometimes())
      (sometimes() ? pin.grid : pin.blocks)[axis] = size();
    if (sometimes())
      pin.tileOrder.emplace_back(axis);
  }
  if (sometimes())
    pin.chunks = size();
  for (std::optional<bool> *flag : {&pin.paired, &pin.swap})
    if (sometimes())
      *flag = sometimes();
  if (sometimes())
    pin.panel = sometimes() ? std::pair("d1", 16) : std::pair("", 0);
  return pin;
}

TEST(PlanFile, ReadsBackWhatItWrites) {
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    PlanFile plan;
    if (seed % 2)
      plan.policy = {int64_t(random() % 600000), int64_t(random() % 3) - 1, 1.0 / seed, seed / 7.0,
                     seed % 3 == 0};
    if (seed % 5)
      plan.chipsTakeTurns = seed % 5 > 2;
    for (const char *name : {"z.*", "a \"quoted\\\" name\n", "größe"})
      if (random() % 4)
        plan.entries.push_back(
            {name, random() % 2 ? std::optional(Precision(1 + random() % 3)) : std::nullopt,
             randomPin(random), randomPin(random)});
    ASSERT_EQ(parsePlan(toJson(plan), "plan.json"), plan) << toJson(plan);
  }
}

TEST(PlanFile, SaysWhatIsWrong) {
  auto entry = [](const std::string &json) { return R"({"operations": {"fc": )" + json + "}}"; };
  const std::pair<std::string, std::string_view> cases[] = {
      {"", "it is not JSON"},
      {"[]", "a plan must be an object, not array"},
      {std::string(10000, '['), "it nests more than"},
      {R"({"version": 3})", "it has version 3, and this tilec reads versions 1 to 2"},
      {R"({"fc": {}})", "unknown key 'fc'; entries go under \"operations\""},
      {R"({"search": {}})", "'search' has no 'transient_bytes'"},
      {entry("4"), "entry 'fc': it must be an object, not 4"},
      {entry(R"({"gird": {}})"), "entry 'fc': unknown key 'gird'"},
      {entry(R"({"precision": "f4"})"), "'precision' must be"},
      {entry(R"({"grid": {"rows": 0}})"), "'rows' must be a whole number from 1"},
      {entry(R"({"grid": {"rows": 1.5}})"), "not 1.5"},
      {entry(R"({"blocks": {"rows": 1e30}})"), "'rows' must be a whole number"},
      {entry(R"({"swap": 1})"), "'swap' must be true or false, not 1"},
      {entry(R"({"tile_order": [0]})"), "'tile_order' must be a list of axis names"},
      {entry(R"({"panel": {"d0": 8, "d1": 8}})"), "'panel' may name only one axis"},
      {entry(R"({"finish": {"finish": {}}})"), "unknown key 'finish'"}};
  for (const auto &[json, words] : cases)
    EXPECT_TRUE(refuses([&] { parsePlan(json, "plan.json"); }, words));
}

} // namespace
} // namespace tilec::test
