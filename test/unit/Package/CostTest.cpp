#include "tilec/Package/Cost.h"

#include "Samples.h"
#include "tilec/Target/Latency.h"
#include "tilec/Target/Timing.h"

#include <map>
#include <numeric>
#include <set>

using namespace tilec;
using namespace tilec::test;

namespace {

ExchangeStep withoutStarts(ExchangeStep step) {
  for (TransferGroup &group : step.groups)
    for (Transfer &transfer : group.transfers)
      transfer.start = -1;
  return step;
}

/// The rules for a phase, one end and one word at a time.
int64_t plainCycles(const Target &target, const ExchangeStep &step) {
  constexpr int64_t send = -1, receive = -2;
  std::map<std::pair<int64_t, int64_t>, int64_t> loads, links;
  int64_t load = 0, linkBytes = 0, mostHops = 0, makespan = 0, chips = target.chips;
  Latencies latencies(target);
  auto add = [&](int64_t tile, int64_t part, int64_t amount) {
    load = std::max(load, loads[{tile, part}] += amount);
  };
  for (const TransferGroup &group : step.groups)
    for (const Transfer &transfer : group.transfers) {
      int64_t length = timing::untimedLength(target, transfer.bytes, transfer.paired);
      auto addEnd = [&](int64_t tile, int64_t side, int64_t address) {
        add(tile, side, length);
        for (int64_t at = address; at < address + transfer.bytes; at += transfer.paired ? 8 : 4)
          add(tile, at - at % (at < 0x80000 ? 0x4000 : 0x8000), 1);
      };
      addEnd(transfer.sender, send, transfer.source);
      add(transfer.sender ^ 1, send, transfer.paired ? length : 0);
      std::set<std::pair<int64_t, int64_t>> route;
      for (int32_t tile : group.receiversOf(transfer)) {
        addEnd(tile, receive, transfer.destination);
        makespan =
            std::max(makespan, transfer.start + length - 54 * transfer.paired +
                                   latencies.between(transfer.sender, tile, transfer.paired));
        int64_t chip = transfer.sender / target.tiles, hops = 0;
        int64_t way = 2 * ((tile / target.tiles - chip + chips) % chips) <= chips ? 1 : chips - 1;
        for (; chip != tile / target.tiles; chip = (chip + way) % chips, ++hops)
          route.emplace(chip, way);
        mostHops = std::max(mostHops, hops);
      }
      for (const auto &link : route)
        linkBytes = std::max(linkBytes, links[link] += transfer.bytes);
    }
  return std::max(step.hasTimetable() ? 340 + makespan : timing::untimedExchange(load),
                  mostHops ? timing::link(target, linkBytes, mostHops) : 0);
}

TEST(Cost, PhasesAgreeWithThePlainRules) {
  for (int seed = 0; seed < 40; ++seed) {
    Executable executable = RandomMoves(seed).executable;
    Target oneChip{.tiles = executable.target.totalTiles()};
    for (const Step &step : executable.programs[0].steps)
      if (const auto *phase = std::get_if<ExchangeStep>(&step))
        for (const Target &target : {executable.target, oneChip})
          for (const ExchangeStep &form : {*phase, withoutStarts(*phase)})
            ASSERT_EQ(costOf(target, form).cycles, plainCycles(target, form)) << seed;
  }
}

TEST(Cost, WithoutATimetableAnElementIsALoadToo) {
  auto swapCycles = [](int32_t destination) {
    TransferGroup group;
    addTransfer(group, {0, 0x80000, destination, 4000}, {1});
    addTransfer(group, {1, 0x80000, destination, 4000}, {0});
    return costOf({}, ExchangeStep{{group}}).cycles;
  };
  EXPECT_EQ(swapCycles(0x88000), timing::untimedExchange(1002));
  EXPECT_EQ(swapCycles(0x84000), timing::untimedExchange(2000));
}

// The figures are those that the reference checker gives for the printed schedule.
TEST(Cost, OfAWholeProgram) {
  Layers layers;
  ProgramCost cost = costOf(layers.executable.target, layers.program());
  EXPECT_EQ(cost.cycles, 57072);
  EXPECT_EQ(cost.ioCycles, 30110);
  EXPECT_EQ(cost.byKind[size_t(CostKind::Exchange)], 7836);
  EXPECT_EQ(cost.byKind[size_t(CostKind::Stream)], 45021);
  EXPECT_EQ(cost.byOrigin[0], cost.byKind);
  EXPECT_EQ(cost.multiplyAdds, 6144);
  EXPECT_EQ(cost.streamedBytes, 96);
  EXPECT_EQ(cost.transfers, 4);
  EXPECT_EQ(cost.steps[Layers::Send].receivedBytes, 2 * 256 + 512);
  EXPECT_EQ(cost.steps[Layers::Compute].busiestTile, 2);
  EXPECT_EQ(cost.steps[Layers::Compute].iterations, 3);
}

TEST(Cost, ReservedBytesNeedNoAddresses) {
  Layers layers;
  layers.group(Layers::Send).sourceBuffer = 0;
  ReservedBytes reserved = reservedBytes(layers.executable.target, layers.program());
  // Tile 2 has two calls, and two phases with two ends each.
  EXPECT_EQ(reserved.storedItems, 4);
  EXPECT_EQ(reserved.tableEntries, 2 * (8 + 2 * 10));
  EXPECT_EQ(reserved.floor, 0x4c000 + 8192 + 49152 + 16384);
}

} // namespace
