#include "Sample.h"
#include "tilec/Package/Cost.h"
#include "tilec/Report/Report.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace tilec {
namespace {

using Json = nlohmann::json;

std::vector<Json> slicesOn(const Executable &executable, std::string_view track) {
  Json trace = Json::parse(renderTrace(executable)), thread;
  std::vector<Json> slices;
  for (Json &event : trace["traceEvents"]) {
    if (event["name"] == "thread_name" && event["args"]["name"] == track)
      thread = event["tid"];
    if (event["ph"] == "X" && event["tid"] == thread)
      slices.push_back(event);
  }
  return slices;
}

void expectStepsFillTheRun(const Executable &executable) {
  auto nanoseconds = [](double microseconds) { return std::llround(microseconds * 1000); };
  int64_t cycles = 0, end = 0;
  for (Json &slice : slicesOn(executable, "Steps")) {
    EXPECT_EQ(nanoseconds(slice["ts"]), end);
    end += nanoseconds(slice["dur"]);
    cycles += slice["args"]["cycles"].get<int64_t>();
  }
  ProgramCost cost = costOf(executable.target, executable.programs[0]);
  EXPECT_EQ(cycles, cost.cycles + cost.ioCycles);
  EXPECT_EQ(end, std::llround(static_cast<double>(cycles) / 1.5));
}

TEST(Trace, UnrollsARepeat) {
  Executable executable = sample::executable(3);
  expectStepsFillTheRun(executable);
  EXPECT_EQ(slicesOn(executable, "Steps").size(), 2 + 3 * 2);
  EXPECT_EQ(slicesOn(executable, "Repeats").back()["name"], "iteration 3 of 3");
  EXPECT_EQ(slicesOn(executable, "Operations").back()["name"], "clear");
}

TEST(Trace, SummarisesALongRepeat) {
  Executable executable = sample::executable(1'000'000);
  expectStepsFillTheRun(executable);
  EXPECT_EQ(slicesOn(executable, "Steps").at(3)["name"], "999999 more iterations");
}

TEST(Trace, FollowsACountThatAdvances) {
  for (int64_t outer : {4, 1000}) {
    Executable executable = sample::executable(0);
    std::vector<Step> &steps = executable.programs[0].steps;
    auto inner = std::ranges::find_if(
        steps, [](const Step &step) { return std::holds_alternative<RepeatStep>(step); });
    std::get<RepeatStep>(*inner).advance = {1};
    steps.insert(inner, RepeatStep{outer});
    steps.insert(steps.end() - 1, EndStep{});
    expectStepsFillTheRun(executable);
  }
}

} // namespace
} // namespace tilec
