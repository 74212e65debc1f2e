#include "Samples.h"
#include "tilec/Package/Cost.h"
#include "tilec/Package/Schedule.h"
#include "tilec/Package/Verify.h"

using namespace tilec;
using namespace tilec::test;

namespace {

class State : public testing::Test, protected Accumulator {
protected:
  testing::AssertionResult broken(std::string_view words) {
    testing::AssertionResult result = refuses([&] { verify(executable); }, words);
    executable = Accumulator().executable;
    return result;
  }
};

TEST_F(State, RoundTripsWithItsEntries) {
  executable.target.matrixUnitScale = 2.5;
  executable.target.hostLatencyCycles = 40;
  std::vector<std::byte> bytes = packageBytes(executable);
  Executable loaded = parsePackage(bytes, "p").executable;
  EXPECT_EQ(packageBytes(loaded), bytes);
  EXPECT_EQ(loaded.target, executable.target);
  EXPECT_EQ(entriesOf(loaded), (std::vector<std::string>{"add", "read"}));
  EXPECT_EQ(stateBytesByTile(loaded), (Shape{16, 16}));
  EXPECT_EQ(residentBytesByTile(loaded), (Shape{0, 0}));
}

TEST_F(State, AnEntryIsNeededOnlyIfThereAreSeveral) {
  EXPECT_EQ(findProgram(executable, 0, "read"), 1);
  EXPECT_REFUSED(programsOfEntry(executable, ""), "name one: 'add', 'read'");
  EXPECT_REFUSED(programsOfEntry(executable, "main"), "no entry 'main'");
  executable.programs.pop_back();
  EXPECT_EQ(programsOfEntry(executable, "").size(), 1);
}

TEST_F(State, TheDearestProgramNeedNotBeTheLargest) {
  Program slower = executable.programs[1];
  slower.steps.insert(slower.steps.begin() + 1, executable.programs[0].steps[1]);
  executable.programs.push_back(slower);
  EXPECT_EQ(dearestProgram(executable, "read"), 2);
}

TEST_F(State, MayBeWrittenWhereWeightsMayNot) {
  EXPECT_NO_THROW(verify(executable));
  executable.state.clear();
  executable.residents[0].isState = false;
  EXPECT_TRUE(broken("entry 'add', step 1: loop: write 0: tile 0: 0x70000+10 overwrites resident"));
}

TEST_F(State, EachValueLiesOnceInItsResident) {
  executable.state[1].runs[1].address = 16;
  EXPECT_TRUE(broken("state 'seen': the offset of a run is 16"));
  executable.state[0].runs.pop_back();
  EXPECT_TRUE(broken("it has 4 values, and the tiles hold 2"));
  executable.residents[0].isState = false;
  EXPECT_TRUE(broken("'sum' is not state on tile 0"));
  executable.state[1].port.name = "sum";
  EXPECT_TRUE(broken("no name of its own"));
  executable.residents[0].addresses[1] += 32;
  EXPECT_TRUE(broken("one address"));
  executable.programs.push_back(executable.programs[0]);
  EXPECT_TRUE(broken("lie together"));

  executable.state[0].runs[1].blocks[0].tensorOffset = 1;
  EXPECT_REFUSED(verifyIterations(executable, executable.programs[0]), "to tiles 0 and 1");
}

TEST_F(State, FollowsTheResidentsInTheSchedule) {
  TemporaryFolder folder;
  OutputFile out(folder / "schedule");
  printSchedule(executable, executable.programs[1], out);
  out.commit();
  EXPECT_NE(readTextFile(folder / "schedule").find(R"({"step":"resident","runs":[]}
{"step":"state","runs":[[0,458752,16],[1,458752,16]]})"),
            std::string::npos);
}

} // namespace
