#include "Builder.h"

#include "tilec/Package/Cost.h"
#include "tilec/Schedule/Allocate.h"
#include "tilec/Schedule/Link.h"
#include "tilec/Timetable/Checker.h"

#include <gtest/gtest.h>

namespace tilec::test {
namespace {

class Allocate : public testing::Test, public Builder {
protected:
  MemoryUse run(const std::vector<int32_t> &outputs = {}) {
    output(outputs);
    MemoryUse use = allocate(executable);
    if (use.fits)
      checkAllocation(executable);
    EXPECT_EQ(use.peakTileBytes, use.runtimeBytes + use.codeBytes + use.tableBytes +
                                     use.residentBytes + use.arenaBytes);
    return use;
  }

  int64_t &addressOf(int32_t buffer) { return program().buffers[buffer].address; }
  Shape &piecesOf(int32_t buffer) {
    return executable.residents[program().buffers[buffer].resident].addresses;
  }
  std::pair<int, int> lifeOf(int32_t buffer) {
    return {program().buffers[buffer].firstStep, program().buffers[buffer].lastStep};
  }
  static int64_t elementOf(int64_t address) { return address / 0x8000; }

  const Target &target = executable.target;
};

TEST_F(Allocate, ReusesMemoryWithinAComputeStep) {
  ComputeStep chain;
  int32_t value = input(200'000), unused = buffer(1'000'000);
  for (int link = 0; link < 10; ++link) {
    int32_t next = buffer(200'000);
    chain.calls.push_back({{0}, copy(at(value), at(next), 200'000)});
    value = next;
  }
  program().steps.emplace_back(chain);
  MemoryUse use = run({value});
  EXPECT_TRUE(use.fits);
  // The top of memory is 16 bytes past a multiple of 32.
  EXPECT_EQ(use.arenaBytes, 400'016);
  EXPECT_EQ(addressOf(unused), -1);
}

TEST_F(Allocate, LivesSpanTheRepeatsThatTheyCross) {
  int32_t outer = input(), perOuter = buffer(), perInner = buffer(), result = buffer();
  repeat(2);                                      // 1
  call({0}, copy(at(outer), at(perOuter), 8));    // 2
  repeat(2);                                      // 3
  call({0}, copy(at(perOuter), at(perInner), 8)); // 4
  call({0}, copy(at(perInner), at(result), 8));   // 5
  end();                                          // 6
  end();                                          // 7
  run({result});
  EXPECT_EQ(lifeOf(outer), std::pair(0, 7));
  EXPECT_EQ(lifeOf(perOuter), std::pair(2, 6));
  EXPECT_EQ(lifeOf(perInner), std::pair(4, 5));
  EXPECT_EQ(lifeOf(result), std::pair(1, 8));
}

TEST_F(Allocate, PutsPinnedGemmWeightsInRegion1) {
  int32_t left = input(512), weights = resident({0, 1}, 512, true), out = buffer(512);
  call({0, 1}, gemm(left, weights, out));
  run({out});
  EXPECT_GE(piecesOf(weights)[0], target.region1Base);
  EXPECT_NE(elementOf(addressOf(left)), elementOf(addressOf(out)));
}

TEST_F(Allocate, KeepsAnOutputOutOfAResidentLeftOperandsElement) {
  int32_t left = resident({0}, 540'000, true), weights = input(512), out = buffer(512);
  call({0}, gemm(left, weights, out));
  EXPECT_TRUE(run({out}).fits);
  executable.residents[0].bytes = program().buffers[left].bytes = 560'000;
  EXPECT_FALSE(allocate(executable).fits);
}

TEST_F(Allocate, PartsThePhasesAndCastsSides) {
  int32_t a = input(), b = buffer(), c = buffer(512);
  TransferGroup swap = send(0, at(a), {1}, at(b), 256);
  addTransfer(swap, 1, 0, {0}, 0, 256);
  phase({swap});
  Call cast = {.kernel = Kernel::Cast, .width = 128, .reads = {at(b)}, .writes = {at(c)}};
  cast.reads[0].type = ScalarType::F16;
  cast.writes[0].type = ScalarType::F32;
  call({0, 1}, cast);
  run({c});
  EXPECT_NE(elementOf(addressOf(a)), elementOf(addressOf(b)));
  EXPECT_NE(elementOf(addressOf(b)), elementOf(addressOf(c)));
  EXPECT_EQ(cyclesOnceLinked(executable, program()), costOf(target, program()).cycles);
}

TEST_F(Allocate, KeepsATimetableOnlyWhileItIsValid) {
  int32_t a = input(), b = buffer();
  phase({send(0, at(a), {1}, at(b), 256), send(0, at(a), {2}, at(b), 256)});
  std::vector<TransferGroup> &groups = std::get<ExchangeStep>(program().steps.back()).groups;
  Transfer &first = groups[0].transfers[0], &second = groups[1].transfers[0];
  first.start = 0;
  second.start = 500;
  run({b});
  EXPECT_EQ(second.start, 500);
  second.start = 1;
  allocate(executable);
  EXPECT_EQ(std::abs(second.start - first.start), 66);
}

TEST_F(Allocate, CutsUpATransferThatWouldClashWithItself) {
  int32_t both = input(1024);
  phase({send(0, at(both), {0, 1}, at(both, 512), 200)});
  run({both});
  link(executable);
  const std::vector<TransferGroup> &groups = std::get<ExchangeStep>(program().steps[1]).groups;
  timetable::check({executable.target, groups});
  // Tile 0 hears itself after 24 cycles, the length of 88 bytes.
  Shape bytes, offsets;
  for (const Transfer &piece : groups[0].transfers) {
    EXPECT_EQ(piece.destination - piece.source, 512);
    bytes.push_back(piece.bytes);
    offsets.push_back(piece.source - addressOf(both));
  }
  EXPECT_EQ(bytes, (Shape{88, 88, 24}));
  EXPECT_EQ(offsets, (Shape{0, 88, 176}));
}

TEST_F(Allocate, PacksResidentsForEachTile) {
  int32_t low = resident({0, 1}, 64, true), high = resident({2, 3}, 64, true);
  resident({1, 2}, 32, true);
  resident({0}, 24);
  resident({1}, 1000);
  MemoryUse use = run();
  EXPECT_EQ(piecesOf(low), piecesOf(high));
  EXPECT_EQ(use.fullestTile, 1);
  // 64 + 32 + 1000, rounded up to 32.
  EXPECT_EQ(use.residentBytes, 1120);
  EXPECT_EQ(use.totalResidentBytes, 128 + 128 + 64 + 24 + 1000);
}

TEST_F(Allocate, ProgramsShareOneArenaAboveTheLargestCode) {
  output({input(400'000)});
  newProgram();
  int32_t value = input(300'000);
  for (int count = 0; count < 200; ++count)
    call({0}, fill(at(value), 8));
  MemoryUse use = run({value});
  EXPECT_TRUE(use.fits);
  EXPECT_EQ(use.program, 0);
  // 40,960 + 200 × 64, rounded up to 16 KiB.
  EXPECT_EQ(use.codeBytes, 65'536);
}

TEST_F(Allocate, CountsTheLargestArenaWhenASmallerOneFallsShort) {
  output({input(500'000)});
  newProgram();
  // Region 1 has 424,880 bytes.
  int32_t left = input(512), weights = input(512), out = buffer(430'000);
  call({0}, gemm(left, weights, out));
  MemoryUse use = run({out});
  EXPECT_FALSE(use.fits);
  EXPECT_EQ(use.program, 1);
  EXPECT_EQ(use.arenaBytes, 500'016);
}

TEST_F(Allocate, DescribesThePeakThatDoesNotFit) {
  program().operations.resize(8);
  int32_t weights = resident({0}, 100'000), small = input(), large = buffer(200'000);
  int32_t larger = buffer(300'000);
  call({0}, copy(at(small), at(large), 8), 6);
  call({0}, copy(at(large), at(larger), 8), 7);
  MemoryUse use = run({larger});
  EXPECT_FALSE(use.fits);
  EXPECT_EQ(use.shortfall, 8192 + 49'152 + 100'000 + 500'016 - use.capacity);
  EXPECT_EQ(use.peakStep, 2);
  EXPECT_EQ(use.peakOrigin, 7);
  EXPECT_EQ(use.liveBuffers, (std::vector{larger, large}));

  EXPECT_GE(std::min(addressOf(large), addressOf(larger)), piecesOf(weights)[0] + 100'000);
  link(executable);
  EXPECT_GT(costOf(target, program()).cycles, 0);
}

TEST_F(Allocate, RefusesResidentsLargerThanATile) {
  int32_t weights = resident({0}, 5'000'000'000), to = buffer();
  phase({send(0, at(weights), {1}, at(to), 8)});
  MemoryUse use = run({to});
  EXPECT_EQ(use.shortfall, use.peakTileBytes - use.capacity);
  link(executable);
  EXPECT_GT(costOf(target, program()).cycles, 0);
}

TEST_F(Allocate, ReportsCodeThatOverflowsRegion0) {
  int32_t value = input();
  for (int count = 0; count < 3000; ++count)
    call({0}, fill(at(value), 8));
  MemoryUse use = run({value});
  EXPECT_FALSE(use.fits);
  // 40,960 + 3000 × 64 rounds up to 245,760, and region 0 has 212,992.
  EXPECT_EQ(use.regionOverflow, 8192 + 245'760 - 212'992);
}

TEST_F(Allocate, LinkSplitsACallWhereAResidentsAddressDiffers) {
  resident({1}, 64);
  int32_t bias = resident({0, 1, 2}, 32), to = buffer();
  call({0, 1, 2}, copy(at(bias, 8), at(to, 16), 8));
  run({to});
  link(executable);
  const std::vector<TileCall> &calls = std::get<ComputeStep>(program().steps[1]).calls;
  ASSERT_EQ(calls.size(), 2);
  EXPECT_EQ(calls[0].tiles, (Tiles{0, 2}));
  EXPECT_EQ(calls[1].call.reads[0].address, piecesOf(bias)[1] + 8);
  EXPECT_EQ(calls[1].call.writes[0], at(-1, addressOf(to) + 16));
}

TEST_F(Allocate, LinkRefusesATileWithoutAPiece) {
  int32_t bias = resident({0}, 32), to = buffer();
  call({0, 1}, copy(at(bias), at(to), 8));
  run({to});
  EXPECT_THROW(link(executable), Error);
}

/// A sound allocation, for each test to spoil.
class Checker : public Allocate {
protected:
  Checker() {
    call({0, 1}, gemm(left, weights, out));
    run({out});
  }

  void expectRefusal(std::string_view reason) {
    try {
      checkAllocation(executable);
      ADD_FAILURE() << "accepted, in spite of: " << reason;
    } catch (const Error &error) {
      EXPECT_NE(std::string_view(error.what()).find(reason), std::string_view::npos)
          << error.what();
    }
  }

  int32_t left = input(512), out = buffer(512);
  int32_t weights = resident({0, 1}, 512, true), other = resident({1}, 64);
};

TEST_F(Checker, RefusesOverlap) {
  addressOf(out) = addressOf(left) - 480;
  expectRefusal("overlap while both are live");
}

TEST_F(Checker, RefusesMisalignment) {
  addressOf(left) -= 8;
  expectRefusal("not a multiple of 32");
}

TEST_F(Checker, RefusesAnAddressPastTheEnd) {
  addressOf(left) = target.memoryLimit - 16;
  expectRefusal("outside its room");
}

TEST_F(Checker, RefusesABufferOverAResident) {
  addressOf(left) = piecesOf(weights)[0];
  expectRefusal("outside its room");
}

TEST_F(Checker, RefusesASharedElement) {
  addressOf(left) = 0xd0000;
  addressOf(out) = 0xd1000;
  expectRefusal("shares an element");
}

TEST_F(Checker, RefusesAnOutputInRegion0) {
  piecesOf(weights) = {0x60000, 0x60000};
  piecesOf(other) = {0x61000};
  addressOf(out) = 0x70000;
  expectRefusal("outside region 1");
}

TEST_F(Checker, RefusesAResidentOverTheCode) {
  piecesOf(other) = {0x50000};
  expectRefusal("outside its room");
}

TEST_F(Checker, RefusesOverlappingResidents) {
  piecesOf(other) = {piecesOf(weights)[1] + 504};
  expectRefusal("overlap on tile 1");
}

TEST_F(Checker, RefusesAPinnedResidentAtTwoAddresses) {
  piecesOf(weights)[1] += 32;
  expectRefusal("several addresses");
}

} // namespace
} // namespace tilec::test
