#include "Builder.h"
#include "Interpreter.h"

#include "tilec/Schedule/Consolidate.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace tilec::test {
namespace {

/// The first phase sends a[0, 64) from tile 0 to b[0, 64) on tile 1, and the second sends c to d
/// likewise. All the buffers are inputs and outputs, so no copy is dead.
class Consolidate : public testing::Test, public Builder {
protected:
  void first() { phase({send(0, at(a), {1}, at(b), 64)}); }
  void second() { phase({send(0, at(c), {1}, at(d), 64)}); }

  ConsolidationSummary run(std::vector<int32_t> outputs = {}) {
    outputs.insert(outputs.end(), {a, b, c, d, e});
    output(outputs);
    lines = audit(program());
    std::vector<int> expected = interpret(executable);
    ConsolidationSummary summary = consolidate(program(), executable.target);
    EXPECT_EQ(interpret(executable), expected);
    return summary;
  }

  ConsolidationSummary between(const Tiles &tiles, const Call &copy) {
    first();
    call(tiles, copy);
    second();
    return run();
  }

  bool audited(std::string_view text) const { return lines.find(text) != std::string::npos; }

  static std::string hazards(std::string_view side, std::string_view hazard) {
    return fmt::format(
        R"("{}_hazards":{{"read_after_write":{},"write_after_read":{},"write_after_write":{}}})",
        side, hazard == "raw", hazard == "war", hazard == "waw");
  }

  void expectBlocked(const Call &copy, std::string_view withFirst, std::string_view withSecond) {
    EXPECT_EQ(between({0, 1}, copy).phasesAfter, 2);
    EXPECT_TRUE(audited(hazards("first", withFirst))) << lines;
    EXPECT_TRUE(audited(hazards("second", withSecond))) << lines;
    EXPECT_TRUE(audited(R"("can_hoist":false,"can_sink":false)")) << lines;
  }

  int32_t a = input(), b = input(), c = input(), d = input(), e = input();
  std::string lines;
};

TEST_F(Consolidate, MergesAdjacentPhases) {
  first();
  second();
  EXPECT_EQ(run().phasesAfter, 1);
}

TEST_F(Consolidate, KeepsDependentPhasesApart) {
  first();
  phase({send(1, at(b, 60), {2}, at(d), 4)});
  EXPECT_EQ(run().phasesAfter, 2);
  EXPECT_TRUE(audited(hazards("phase", "raw")));
}

TEST_F(Consolidate, HoistsWhatTheSecondPhaseSends) {
  ConsolidationSummary summary = between({0}, copy(at(e), at(c), 64));
  EXPECT_EQ(summary.phasesAfter, 1);
  EXPECT_EQ(summary.hoistedCalls, 1);
}

TEST_F(Consolidate, SinksWhatReadsTheFirstPhase) {
  ConsolidationSummary summary = between({1}, copy(at(b), at(e), 64));
  EXPECT_EQ(summary.phasesAfter, 1);
  EXPECT_EQ(summary.sunkCalls, 1);
}

TEST_F(Consolidate, ReadAfterWriteBlocks) { expectBlocked(copy(at(b), at(c), 8), "raw", "raw"); }
TEST_F(Consolidate, WriteAfterReadBlocks) { expectBlocked(copy(at(d), at(a), 8), "war", "war"); }

TEST_F(Consolidate, WriteAfterWriteBlocks) {
  first();
  call({1}, fill(at(b, 56), 16));
  phase({send(0, at(c), {1}, at(b, 64), 4)});
  EXPECT_EQ(run().phasesAfter, 2);
  EXPECT_TRUE(audited(hazards("first", "waw") + "," + hazards("second", "waw"))) << lines;
}

TEST_F(Consolidate, OtherBytesDoNotBlock) {
  EXPECT_EQ(between({0, 1}, copy(at(b, 64), at(c), 8)).phasesAfter, 1);
}

TEST_F(Consolidate, OtherTilesDoNotBlock) {
  EXPECT_EQ(between({0, 2}, copy(at(b), at(c), 8)).phasesAfter, 1);
}

TEST_F(Consolidate, AChainOfCopiesBlocks) {
  first();
  call({1}, copy(at(b), at(e), 8));
  call({1}, copy(at(e), at(c), 8));
  phase({send(1, at(c), {0}, at(d), 8)});
  EXPECT_EQ(run().phasesAfter, 2);
}

/// The phase writes the first 8 of every 16 bytes, and the copy reads 8 from `offset` in each.
class Interleaved : public Consolidate {
protected:
  int64_t phasesAfter(int64_t offset) {
    TransferGroup group = send(0, at(a), {1}, at(b), 8);
    for (int64_t row = 1; row < 8; ++row)
      addTransfer(group, 0, 8 * row, {1}, 16 * row, 8);
    phase({group});
    call({0, 1}, copyRows(at(b, offset, {16}), at(c, 0, {8}), 8, 8));
    second();
    return run().phasesAfter;
  }
};

TEST_F(Interleaved, RangesDoNotBlock) { EXPECT_EQ(phasesAfter(8), 1); }
TEST_F(Interleaved, OneSharedByteBlocks) { EXPECT_EQ(phasesAfter(7), 2); }

/// The copy reads 64 bytes past what the first phase writes, in the first of three iterations.
class Advancing : public Consolidate {
protected:
  int64_t phasesAfter(int64_t phaseAdvance, int64_t copyAdvance) {
    repeat(3);
    phase({send(0, at(a), {1}, at(b, 0, {}, {phaseAdvance}), 32)});
    call({0, 1}, copy(at(b, 64, {}, {copyAdvance}), at(c), 32));
    second();
    end();
    return run().phasesAfter;
  }
};

TEST_F(Advancing, InStepDoesNotBlock) { EXPECT_EQ(phasesAfter(64, 64), 1); }
TEST_F(Advancing, MeetingInTheLastIterationBlocks) { EXPECT_EQ(phasesAfter(32, 0), 2); }

TEST_F(Consolidate, NothingCrossesARepeat) {
  first();
  repeat(2);
  second();
  end();
  EXPECT_EQ(run().phasesAfter, 2);
  EXPECT_EQ(lines, "");
}

TEST_F(Consolidate, APhasePassesAComputeStepThatItDoesNotNeed) {
  EXPECT_EQ(between({1}, add(at(b), at(e), 32)).phasesAfter, 1);
  EXPECT_EQ(lines, "");
}

TEST_F(Consolidate, HoistsWeightsToIdleTiles) {
  int32_t weights = resident({2}, 256);
  phase({send(0, at(a), {1}, at(b), 256)});
  call({1}, add(at(b), at(c), 64));
  phase({send(1, at(c), {0}, at(d), 64), send(2, at(weights), {3}, at(e), 256)});
  ConsolidationSummary summary = run();
  EXPECT_EQ(summary.phasesAfter, 2);
  EXPECT_EQ(summary.hoistedGroups, 1);
}

TEST_F(Consolidate, LeavesWeightsWhereHoistingSavesNothing) {
  int32_t weights = resident({2}, 256);
  phase({send(0, at(a), {1}, at(b), 256)});
  call({1}, add(at(b), at(c), 64));
  phase({send(2, at(weights), {1}, at(e), 256), send(1, at(c), {0}, at(d), 256)});
  EXPECT_EQ(run().hoistedGroups, 0);
  EXPECT_EQ(std::get<ExchangeStep>(program().steps[3]).groups[0].sourceBuffer, weights);
}

TEST_F(Consolidate, DropsAChainThatNobodyReads) {
  int32_t x = buffer(), y = buffer();
  call({0}, fill(at(x), 64));
  call({0}, copy(at(x), at(y), 64));
  EXPECT_EQ(run().droppedCalls, 2);
  EXPECT_EQ(program().steps.size(), 2);
}

TEST_F(Consolidate, KeepsAFillOnlyWhereItIsNotOverwritten) {
  call({1, 2}, fill(at(b), 128));
  phase({send(0, at(a), {1, 2}, at(b), 64)});
  call({1}, copyRows(at(c, 0, {8}), at(b, 64, {16}), 4, 8));
  call({1, 2}, copyRows(at(d, 0, {8}), at(b, 72, {16}), 4, 8));
  run();
  EXPECT_EQ(std::get<ComputeStep>(program().steps[1]).calls[0].tiles, Tiles{2});
}

TEST_F(Consolidate, KeepsWhatTheNextIterationReads) {
  int32_t carried = input();
  repeat(2);
  call({0}, add(at(carried), at(a), 32));
  call({0}, copy(at(b), at(carried), 64));
  end();
  EXPECT_EQ(run().droppedCalls, 0);
}

TEST_F(Consolidate, ReadsAnAdvancingSliceInPlace) {
  int32_t slice = buffer(64);
  repeat(4);
  call({0}, copy(at(a, 0, {}, {64}), at(slice), 64));
  phase({send(0, at(slice), {1}, at(b, 0, {}, {64}), 64)});
  end();
  EXPECT_EQ(run().droppedCalls, 1);
}

TEST_F(Consolidate, KeepsACopyWhoseSourceChanges) {
  int32_t saved = buffer();
  call({0, 1, 2, 3}, copy(at(a), at(saved), 256));
  call({0}, fill(at(a), 8));
  EXPECT_EQ(run({saved}).droppedCalls, 0);
}

TEST_F(Consolidate, AuditGroupsLikeCopies) {
  first();
  for (int32_t tile : {0, 1, 3})
    call({tile}, copyRows(at(e, int64_t{8} * tile, {16}), at(e, 128, {8}), 4, 8));
  second();
  run();
  EXPECT_EQ(std::ranges::count(lines, '\n'), 1);
  EXPECT_TRUE(audited(R"("source":"b4","destination":"b4","bytes":32)")) << lines;
  EXPECT_TRUE(audited(R"("calls":3,"tiles":[[0,1],[3,3]])")) << lines;
}

TEST(ConsolidateAndAllocate, DoesNotMergeBeyondTheMemory) {
  for (int64_t bytes : {100'000, 400'000}) {
    Builder builder;
    int32_t in = builder.input(), out = builder.buffer();
    for (int64_t half : {0, 128}) {
      int32_t large = builder.buffer(bytes);
      builder.phase({send(0, at(in), {1}, at(large), 256)});
      builder.call({1}, add(at(large), at(out, half), 128));
    }
    builder.output({out});
    ConsolidationSummary summary;
    EXPECT_TRUE(consolidateAndAllocate(builder.executable, &summary).fits);
    EXPECT_EQ(summary.phasesAfter, bytes == 100'000 ? 1 : 2);
  }
}

// Reading the slice in place would make the whole of `in` the gemm's left operand, and then no
// element of region 1 is left for the output.
TEST(ConsolidateAndAllocate, TakesBackWhatDoesNotFit) {
  Builder builder;
  int32_t in = builder.input(560'000), slice = builder.buffer(512), out = builder.buffer(512);
  builder.call({0}, copy(at(in), at(slice), 512));
  builder.call({0}, gemm(slice, in, out));
  builder.output({in, out});
  ConsolidationSummary summary;
  EXPECT_TRUE(consolidateAndAllocate(builder.executable, &summary).fits);
  EXPECT_EQ(summary.droppedCalls, 0);
  checkAllocation(builder.executable);
}

} // namespace
} // namespace tilec::test
