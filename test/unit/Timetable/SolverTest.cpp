#include "../Support/Expectations.h"
#include "Phases.h"

#include "tilec/Support/Parallel.h"
#include "tilec/Timetable/Checker.h"

using namespace tilec;
using namespace tilec::test;
using namespace tilec::timetable;

namespace {

/// Each of `size` tiles, `stride` apart from `first`, sends to each of the tiles after them.
void addAllToAll(Phase &phase, int32_t first, int32_t size, int32_t stride, int32_t bytes) {
  for (int32_t to = 0; to < size; ++to)
    for (int32_t from = 0; from < size; ++from)
      phase.add(first + from * stride, {first + to * stride + 1}, bytes);
}

TEST(Solver, KeepsTheRuleOnRandomPhases) {
  for (uint32_t seed = 1000; seed < 1400; ++seed) {
    SCOPED_TRACE(seed);
    RandomPhase phase(seed);
    int64_t makespan = phase.solve();
    EXPECT_FALSE(clashesOnSomeIteration(phase));
    EXPECT_NO_THROW(check(phase.problem()));
    EXPECT_EQ(makespan, makespanOf(phase.problem()));
    EXPECT_GT(makespan, loadOf(phase.problem()));
  }
}

TEST(Solver, DependsOnNeitherThreadsNorWhatItSolvedBefore) {
  constexpr int count = 60;
  std::vector<Timetable> alone, shared(2 * count);
  setThreads(1);
  for (uint32_t seed = 0; seed < count; ++seed)
    alone.push_back(Solver().solve(RandomPhase(seed).problem()));
  setThreads(0);
  Solver solver;
  parallelFor(2 * count,
              [&](int64_t i) { shared[i] = solver.solve(RandomPhase(i % count).problem()); });
  for (int i = 0; i < 2 * count; ++i)
    EXPECT_EQ(shared[i].starts, alone[i % count].starts);
}

TEST(Solver, AnEmptyPhaseTakesNoTime) { EXPECT_EQ(Phase().solve(), 0); }

TEST(Solver, AGroupExchangesWithoutIdling) {
  Phase phase;
  addAllToAll(phase, 0, 16, 90, 2000);
  EXPECT_LT(phase.solve(), loadOf(phase.problem()) * 1.04);
  check(phase.problem());
}

TEST(Solver, RowsAndColumnsTakeTurns) {
  constexpr int32_t side = 12;
  Phase phase;
  for (auto [along, across] : {std::pair(1, side), std::pair(side, 1)})
    for (int32_t line = 0; line < side; ++line) {
      std::set<int32_t> tiles;
      for (int32_t at = 0; at < side; ++at)
        tiles.insert(10 * (line * across + at * along));
      for (int32_t sender : tiles)
        phase.add(sender, tiles, 2000);
    }
  EXPECT_LT(phase.solve(), loadOf(phase.problem()) * 1.05);
  check(phase.problem());
}

TEST(Solver, ChipsWithTheSameTrafficGetTheSameStarts) {
  Phase phase{.target = {.chips = 2}};
  addAllToAll(phase, 0, 5, 100, 400);
  addAllToAll(phase, 1472, 5, 100, 400);
  phase.solve();
  check(phase.problem());
  const std::vector<Transfer> &transfers = phase.groups[0].transfers;
  for (size_t index = 0; index < 25; ++index)
    EXPECT_EQ(transfers[index].start, transfers[index + 25].start);
}

TEST(Solver, TakesTurnsInAnElementThatALaterIterationShares) {
  // Each tile sends and receives for 1,002 cycles: at once, if the elements allow it.
  Phase phase{.counts = {3, 1 << 15}};
  phase.add(0, {1}, 4000);
  phase.add(1, {0}, 4000);
  EXPECT_LT(phase.solve(), 1100);
  phase.groups[0].destinationAdvance = {0, -4};
  EXPECT_GT(phase.solve(), 2004);
  check(phase.problem());
}

TEST(Solver, RefusesATransferThatClashesWithItself) {
  Phase phase;
  Transfer &echo = phase.add(0, {0, 1}, 92);
  echo.destination = echo.source + 1024;
  EXPECT_REFUSED(phase.solve(), "tile 0 sends 92 bytes to itself");
  // Tile 0 hears itself after 24 cycles, the length of 88 bytes.
  EXPECT_EQ(findSelfClashes(phase.problem()).at(0).safeBytes, 88);
  echo.bytes = 88;
  phase.solve();
  check(phase.problem());
}

} // namespace
