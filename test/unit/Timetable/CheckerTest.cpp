#include "../Support/Expectations.h"
#include "Phases.h"

#include "tilec/Timetable/Checker.h"

using namespace tilec;
using namespace tilec::test;
using namespace tilec::timetable;

namespace {

bool refused(const Phase &phase, Iterations iterations) {
  return refuses([&] { check(phase.problem(), iterations); }, "clashes");
}

TEST(Latency, FollowsThePlacesOfBothTiles) {
  Latencies latencies(Target{.chips = 2});
  for (auto [sender, receiver, cycles] :
       std::initializer_list<std::array<int32_t, 3>>{{0, 0, 24},
                                                     {0, 1, 25},
                                                     {45, 46, 72},
                                                     {700, 1471, 124},
                                                     {1471, 0, 40},
                                                     {736, 735, 41},
                                                     {91, 1400, 24},
                                                     {1500, 3, 53}})
    EXPECT_EQ(latencies.between(sender, receiver, /*paired=*/false), cycles);
  EXPECT_EQ(latencies.between(0, 0, /*paired=*/true), 25);

  int32_t least = INT32_MAX, most = 0;
  for (int32_t sender = 0; sender < 1472; ++sender)
    for (int tap = 0; tap < Latencies::taps; ++tap) {
      least = std::min(least, latencies.toTap(sender, tap, /*paired=*/false));
      most = std::max(most, latencies.toTap(sender, tap, /*paired=*/false));
    }
  EXPECT_EQ(least, Latencies::shortest);
  EXPECT_EQ(most, Latencies::longest);
}

TEST(Checker, NamesTheTileTheCycleAndBothTransfers) {
  Phase phase;
  phase.add(0, {1}, 40, 0);
  Transfer &second = phase.add(0, {2, 3}, 8, 12);
  check(phase.problem());
  second.start = 11;
  EXPECT_REFUSED(
      check(phase.problem()),
      "the timetable clashes on tile 0: two transfers hold its sending side in cycle 11\n"
      "  note: transfer 0 of group 0 (40 bytes from tile 0 to tile 1) starts in cycle 0, "
      "and holds it in cycles 0 to 11\n"
      "  note: transfer 1 of group 0 (8 bytes from tile 0 to 2 tiles) starts in cycle 11");
}

TEST(Checker, CountsTheLatency) {
  // Tile 1 hears tile 0 after 25 cycles, and tile 2 after 27.
  Phase phase;
  phase.add(0, {1}, 40, 0);
  Transfer &second = phase.add(2, {1}, 40, 10);
  check(phase.problem());
  EXPECT_EQ(makespanOf(phase.problem()), 49);
  EXPECT_EQ(loadOf(phase.problem()), 24);
  second.start = 9;
  EXPECT_REFUSED(check(phase.problem()),
                 "tile 1: two transfers hold its receiving side in cycle 36");
}

TEST(Checker, APairedTransferHoldsThePartner) {
  Phase phase;
  phase.add(0, {4, 5}, 80, 0).paired = true;
  phase.add(1, {6}, 8, 11);
  EXPECT_REFUSED(check(phase.problem()), "tile 1: two transfers hold its sending side");
}

TEST(Checker, FindsAClashOnALateIteration) {
  Phase phase{.counts = {2, 40'000}};
  phase.add(1, {2}, 400, 0);
  phase.groups.push_back({.destinationAdvance = {0, -4}});
  phase.add(0, {1}, 400, 0);
  check(phase.problem(), Iterations::First);
  // The source's element ends 0x18000 below the destination: 24,576 steps of 4 bytes.
  EXPECT_REFUSED(check(phase.problem()), "element of 0x8fffc in cycle 25 of iteration 0, 24577");
}

TEST(Checker, AcceptsEndsThatChaseEachOtherThroughMemory) {
  Phase phase{.groups = {{.sourceAdvance = {0x8000}, .destinationAdvance = {0x8000}}},
              .counts = {7}};
  phase.add(1, {0}, 400, 0);
  phase.add(0, {1}, 400, 0);
  check(phase.problem());
}

TEST(Checker, RefusesMissingAndAbsurdStarts) {
  Phase phase;
  Transfer &only = phase.add(0, {1}, 8);
  EXPECT_REFUSED(check(phase.problem()), "has no start");
  only.start = INT32_MAX;
  EXPECT_REFUSED(check(phase.problem()), "past the limit");
}

TEST(Checker, AgreesWithTheRuleOnBrokenTimetables) {
  int valid = 0, broken = 0, brokenLater = 0;
  for (uint32_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    RandomPhase phase(seed);
    phase.solve();
    TransferGroup &group = phase.groups[phase.pick(0, phase.groups.size() - 1)];
    Transfer &victim = group.transfers[phase.pick(0, group.transfers.size() - 1)];
    if (seed % 3 == 0)
      victim.start = std::max(0, victim.start + phase.pick(-3, 3));
    else if (seed % 3 == 1)
      victim.start = phase.pick(0, 600);
    else
      group.destinationAdvance = Shape(phase.counts.size(), phase.pick(-2, 2) * 0x4000);

    bool first = clashesOn(phase, Shape(phase.counts.size())), any = clashesOnSomeIteration(phase);
    EXPECT_EQ(refused(phase, Iterations::First), first);
    EXPECT_EQ(refused(phase, Iterations::All), any);
    ++(first ? broken : any ? brokenLater : valid);
  }
  EXPECT_GT(valid, 50);
  EXPECT_GT(broken, 50);
  EXPECT_GT(brokenLater, 5);
}

} // namespace
