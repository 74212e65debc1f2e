#include "tilec/Package/Verify.h"

#include "Samples.h"

using namespace tilec;
using namespace tilec::test;

namespace {

class Rules : public testing::Test, protected Layers {
protected:
  testing::AssertionResult broken(std::string_view words) {
    testing::AssertionResult result = refuses([&] { verify(executable); }, words);
    executable = Layers().executable;
    return result;
  }

  testing::AssertionResult brokenLater(std::string_view words) {
    verify(executable);
    return refuses([&] { verifyIterations(executable, program()); }, words);
  }

  Transfer &transfer(StepIndex index, size_t at = 0) { return group(index).transfers[at]; }
};

TEST_F(Rules, TheSamplesKeepThemAll) {
  addEveryKernel();
  for (int seed = 0; seed < 20; ++seed, executable = RandomMoves(seed).executable) {
    EXPECT_NO_THROW(verify(executable));
    EXPECT_NO_THROW(verifyIterations(executable, program()));
  }
}

TEST_F(Rules, Memory) {
  // 0x4c000, 8 KiB of runtime, 48 KiB of code and 16 KiB of tables end at 0x5e000.
  transfer(Send).source = 0x5dffc;
  EXPECT_TRUE(broken("reserved memory, which ends at 0x5e000"));
  transfer(Send).destination = 0xe7bb0 - 252;
  EXPECT_TRUE(broken("past the end of memory"));
  call(1).reads[1].advance = {0x40000};
  EXPECT_TRUE(broken("step 4: map: read 1: data ends at 0xf8020"));
  executable.residents[0].addresses = {0x50000};
  EXPECT_TRUE(broken("the weights of tile 1"));
  executable.residents.push_back(executable.residents[0]);
  EXPECT_TRUE(broken("two weights overlap"));
  auto &calls = step<ComputeStep>(Compute).calls;
  calls.resize(2500, TileCall(calls[1]));
  EXPECT_TRUE(broken("overflow region 0"));
}

TEST_F(Rules, WeightsSurviveEveryIteration) {
  step<ComputeStep>(Compute).calls[1].tiles = {1};
  call(1).writes[0].advance = {(stored - product) / 2};
  EXPECT_TRUE(broken("overwrites resident data"));
  addTransfer(group(Return), {2, product, stored + 1532, 8}, {1});
  EXPECT_TRUE(broken("overwrites resident data"));
  host(Stream).runs[0] = {1, stored, 32};
  EXPECT_TRUE(broken("overwrites resident data"));
}

TEST_F(Rules, MatrixUnit) {
  call(0).writes[0].address = 0x7c000;
  EXPECT_TRUE(broken("outside region 1"));
  call(0).reads[0].address = product + 0x7f00;
  EXPECT_TRUE(broken("share a memory element"));
  call(0).reads[1].address += 8;
  EXPECT_TRUE(broken("not aligned to 32"));
  call(0).reads[1].advance = {16};
  EXPECT_TRUE(broken("does not stay aligned to 32"));
  call(0).reads[0].advance = {0x6000};
  EXPECT_TRUE(brokenLater("iteration 2: a gemm's left operand and output share"));
}

TEST_F(Rules, Transfers) {
  transfer(Send).bytes = 16596;
  EXPECT_TRUE(broken("up to 16592"));
  transfer(Send).bytes = 6;
  EXPECT_TRUE(broken("multiple of 4"));
  transfer(Send).source += 2;
  EXPECT_TRUE(broken("not aligned to 4"));
  transfer(Return).sender = 0;
  EXPECT_TRUE(broken("goes to no other tile"));
  group(Send).receiverTiles = {2, 2};
  EXPECT_TRUE(broken("listed twice"));
  transfer(Send).paired = true;
  EXPECT_TRUE(broken("stays on one chip"));
  addTransfer(group(Return), {2, product, bias, 8, 0, true}, {3});
  EXPECT_TRUE(broken("the other half of its pair"));
}

TEST_F(Rules, Hazards) {
  transfer(Return, 1).destination -= 4;
  EXPECT_TRUE(broken("tile 0: 0x7007c is written, and also"));
  addTransfer(group(Return), {0, x + 252, bias, 8}, {3});
  EXPECT_TRUE(broken("tile 0: 0x700fc is written, and also"));
  group(Send).destinationAdvance = {(matrix - left) / 2};
  EXPECT_TRUE(brokenLater("step 3: iteration 2: tile 2: 0x90000"));
}

TEST_F(Rules, Timetables) {
  transfer(Return, 1).start = transfer(Return, 0).start + 1;
  EXPECT_TRUE(broken("step 5: the timetable clashes on tile 2: two transfers hold its sending"));
  transfer(Return, 0).start = transfer(Return, 1).start = -1;
  EXPECT_TRUE(broken("has no start"));
  // Tile 2 sends while the matrix arrives, and from the second iteration on, out of its element.
  TransferGroup late{.sourceAdvance = {0x4000}};
  addTransfer(
      late, {2, matrix - 0x1000, bias, 64, 0, false, group(Send, 1).transfers[0].start + 50}, {0});
  step<ExchangeStep>(Send).groups.push_back(late);
  EXPECT_TRUE(brokenLater("of iteration 1"));
}

TEST_F(Rules, RangesThatMoveTogetherAreNoHazard) {
  group(Send, 1).transfers[0].destination = left + 256;
  group(Send, 0).destinationAdvance = group(Send, 1).destinationAdvance = {256};
  EXPECT_NO_THROW(verifyIterations(executable, program()));
}

TEST_F(Rules, Host) {
  host(Stream).sectionAdvance = {36};
  EXPECT_TRUE(broken("bytes 0 to 104 of 'biases', which has 96"));
  host(Input).runs[0].blocks[0].tensorOffset = 1;
  EXPECT_TRUE(broken("to 128 of a tensor of 128"));
  host(Output).type = ScalarType::I16;
  EXPECT_TRUE(broken("f32 cannot be held as i16"));
  host(Input).runs.push_back({3, x, 8, {{17}}});
  EXPECT_TRUE(brokenLater("delivers element 17 to tiles 0 and 3"));
}

TEST_F(Rules, Order) {
  program().steps.erase(program().steps.begin() + End);
  EXPECT_TRUE(broken("has no end"));
  program().steps.erase(program().steps.begin() + Repeat);
  EXPECT_TRUE(broken("an end without a repeat"));
  std::swap(program().steps[End], program().steps[Output]);
  EXPECT_TRUE(broken("outputs last"));
  program().steps.pop_back();
  EXPECT_TRUE(broken("last step must be an output"));
  step<RepeatStep>(Repeat).count = 0;
  EXPECT_TRUE(broken("count is 0"));
  step<RepeatStep>(Repeat).count = 1 << 27;
  EXPECT_TRUE(broken("steps to execute"));
}

} // namespace
