#include "tilec/Report/Report.h"

#include "Sample.h"
#include "tilec/Package/Cost.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace tilec {
namespace {

using Json = nlohmann::json;

/// Reads the data as a browser does: up to the first closing tag.
Json dataOf(const std::string &page) {
  std::string_view opening = R"(<script id="data" type="application/json">)";
  size_t start = page.find(opening) + opening.size();
  return Json::parse(page.substr(start, page.find("</script", start) - start));
}

Json dataOf(const Executable &executable, const ReportOptions &options = {}) {
  return dataOf(renderReport(executable, options));
}

Json column(const Json &rows, const std::string &key) {
  Json values = Json::array();
  for (const Json &row : rows)
    values.push_back(row[key]);
  return values;
}

TEST(Report, TotalsAreThoseOfTheCostModel) {
  Executable executable = sample::executable();
  ProgramCost cost = costOf(executable.target, executable.programs[0]);
  Json data = dataOf(executable);
  EXPECT_EQ(data["totals"]["cycles"], cost.cycles);
  EXPECT_EQ(data["totals"]["ioCycles"], cost.ioCycles);
  // The transfer starts at 99, arrives 25 later and is 66 long, so the phase takes 340 + 190.
  EXPECT_EQ(data["operations"][0]["byKind"], Json({{"exchange", 3 * 530}}));
  EXPECT_EQ(data["operations"][1]["byKind"], Json({{"fill", 3 * 7416}}));
  EXPECT_EQ(cost.cycles, 3 * (530 + 7416));
}

TEST(Report, DividesTheFullestTile) {
  Json memory = dataOf(sample::executable())["memory"];
  EXPECT_EQ(memory["fullestTile"], 1);
  EXPECT_EQ(memory["residentBytes"], Json({512, 1024, 0, 0}));
  EXPECT_EQ(memory["totalResidentBytes"], 3 * 512);
  // The last 16 bytes of memory are lost to alignment.
  EXPECT_EQ(memory["arenaBytes"], 256 + 256 + 57'600 + 16);
  EXPECT_EQ(memory["peakTileBytes"], 8192 + 49'152 + 16'384 + 1024 + 58'128);
  EXPECT_EQ(column(memory["weights"], "name"), Json({"w", "b"}));
  EXPECT_EQ(memory["tableBytes"], Json({18, 18, 18, 0}));
}

TEST(Report, FindsThePeakAndTheTilesThatHoldIt) {
  Json data = dataOf(sample::executable());
  EXPECT_EQ(column(data["steps"], "liveBytes"), Json({256, 256, 512, 58'112, 57'856, 57'600}));
  EXPECT_EQ(data["memory"]["peakStep"], 3);
  EXPECT_EQ(data["memory"]["heldBytes"], Json({256, 57'856, 57'856, 0}));
  EXPECT_EQ(column(data["buffers"], "name"), Json({"y", "copy", "x"}));
}

TEST(Report, CountsBytesThatChangeHandsWithinAStepOnce) {
  Executable executable = sample::executable();
  std::vector<Buffer> &buffers = executable.programs[0].buffers;
  buffers[1].address = buffers[2].address + 64;
  EXPECT_EQ(dataOf(executable)["steps"][3]["liveBytes"], 256 + 57'600);
}

TEST(Report, ShowsBusyAndIdleTiles) {
  Json data = dataOf(sample::executable());
  EXPECT_EQ(column(data["steps"], "levels"), Json({"9", "", "999", "091", "", "09"}));
  EXPECT_EQ(data["computeCycles"], Json({0, 3 * 7416, 3 * 816, 0}));
}

TEST(Report, GivesAPhasesProvenance) {
  Executable executable = sample::executable();
  auto &groups = std::get<ExchangeStep>(executable.programs[0].steps[2]).groups;
  groups.push_back(groups[0]);
  Json expected = {{"origin", 0},
                   {"reason", "weights"},
                   {"transfers", 2},
                   {"sentBytes", 512},
                   {"receivedBytes", 1024}};
  EXPECT_EQ(dataOf(executable)["steps"][2]["moves"], Json::array({expected}));
}

TEST(Report, DrawsAPhasesTimetable) {
  Json timetable = dataOf(sample::executable())["steps"][2]["timetable"];
  EXPECT_EQ(timetable["makespan"], 190);
  EXPECT_EQ(timetable["cyclesPerColumn"], 2);
  Json rows = timetable["rows"];
  ASSERT_EQ(column(rows, "tile"), Json({0, 1, 2}));
  // Tile 0 sends in cycles 99 to 164, which takes half of the first column and of the last.
  EXPECT_EQ(rows[0]["sending"], std::string(49, '0') + "5" + std::string(32, '9') + "5");
  EXPECT_EQ(rows[0]["receiving"], "");
  // The later of its two receivers is held in cycles 124 to 189.
  EXPECT_EQ(std::min(rows[1]["receiving"], rows[2]["receiving"]),
            std::string(62, '0') + std::string(33, '9'));
}

TEST(Report, KeepsNamesAsText) {
  const std::string name = "</script><b><!--\"\\\n";
  Executable executable = sample::executable();
  executable.programs[0].operations[0].name = name;
  executable.programs[0].operations[1].name = "not \xff UTF-8";
  std::string page = renderReport(executable, {.title = name, .doesNotFit = DoesNotFit{name}});
  EXPECT_EQ(page.find("<b>"), std::string::npos);
  Json data = dataOf(page);
  EXPECT_EQ(data["title"], name);
  EXPECT_EQ(data["doesNotFit"], name);
  EXPECT_EQ(data["operations"][0]["name"], name);
  EXPECT_EQ(data["operations"][1]["name"], "not \uFFFD UTF-8");
}

TEST(Report, DescribesAPlanThatLeavesTheMemory) {
  Executable executable = sample::executable();
  for (Buffer &buffer : executable.programs[0].buffers)
    buffer.address += buffer.address >= 0 ? 0x8000 : 0;
  Json memory = dataOf(executable, {.doesNotFit = DoesNotFit{"too large", 2}})["memory"];
  EXPECT_EQ(memory["peakStep"], 2);
  EXPECT_EQ(memory["arenaBytes"], 58'128);
}

TEST(Report, CountsStateApartFromWeights) {
  Executable executable = sample::executable();
  executable.residents[0].isState = true;
  Json memory = dataOf(executable)["memory"];
  EXPECT_EQ(memory["stateBytes"], Json({512, 512, 0, 0}));
  EXPECT_EQ(memory["weightBytes"], Json({0, 512, 0, 0}));
  EXPECT_EQ(memory["totalStateBytes"], 1024);
  EXPECT_EQ(column(memory["weights"], "isState"), Json({true, false}));
}

TEST(Report, ShowsEachOtherEntryByItsDearestProgram) {
  Executable executable = sample::executable();
  for (int64_t iterations : {2, 5}) {
    executable.programs.push_back(sample::executable(iterations).programs[0]);
    executable.programs.back().entry = "decode";
  }
  Json others = dataOf(executable)["otherEntries"];
  EXPECT_EQ(column(others, "entry"), Json({"decode"}));
  EXPECT_EQ(others[0]["steps"][1]["count"], 5);
}

TEST(Report, NumbersTensorsThatShareAName) {
  Executable executable = sample::executable();
  executable.programs[0].buffers[1].name = executable.programs[0].buffers[3].name = "y";
  EXPECT_EQ(column(dataOf(executable)["buffers"], "name"), Json({"y #2", "y #1", "x"}));
}

TEST(Report, TakesThePlannersFiguresForAPlanWithoutSteps) {
  Executable blank{.programs = {{.steps = {HostStep{Purpose::Input}, HostStep{Purpose::Output}}}}};
  MemoryEstimate estimate{.codeBytes = 100, .weightBytes = 900'000, .transientBytes = 50};
  Json memory = dataOf(blank, {.doesNotFit = DoesNotFit{"too large", -1, estimate}})["memory"];
  EXPECT_EQ(memory["peakTileBytes"], 8192 + 900'150);
}

TEST(Report, RefusesAMissingProgram) {
  EXPECT_THROW(renderReport(sample::executable(), {.program = 1}), Error);
}

TEST(Report, StaysSmallForEightChipsAndThousandsOfSteps) {
  Executable executable = sample::executable();
  executable.target.chips = 8;
  executable.target.tiles = 1472;
  std::vector<Step> &steps = executable.programs[0].steps;
  // Work on the last tile keeps every step's row of levels at its full length.
  steps.insert(steps.begin() + 1, 2000, ComputeStep{{sample::fillOn({11'775}, 0x80000, 64, 1)}});
  std::string page = renderReport(executable, {});
  EXPECT_LT(page.size(), 5'000'000);
  EXPECT_EQ(dataOf(page)["steps"][1]["levels"].get<std::string>().back(), '1');
}

} // namespace
} // namespace tilec
