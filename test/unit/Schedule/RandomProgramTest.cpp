#include "Builder.h"
#include "Interpreter.h"

#include "tilec/Package/Cost.h"
#include "tilec/Package/Walk.h"
#include "tilec/Schedule/Consolidate.h"
#include "tilec/Schedule/Link.h"
#include "tilec/Target/Operands.h"
#include "tilec/Timetable/Checker.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace tilec::test {
namespace {

constexpr int32_t tileCount = 3;
constexpr int64_t bufferBytes = 96;
const Tiles allTiles = {0, 1, 2};

/// Few and small buffers, so that near misses and hazards are both common. No byte is read before
/// it is written.
class Generator {
public:
  explicit Generator(unsigned seed) : random(seed) {}

  /// Every other executable has state, and up to two programs that share it.
  Executable generate() {
    builder.resident({1}, 8);
    weights = builder.resident(allTiles, bufferBytes);
    for (int64_t count = below(2) * (1 + below(2)); count > 0; --count)
      state.push_back(builder.state(allTiles, bufferBytes));
    addProgram();
    if (!state.empty() && oneIn(2)) {
      builder.newProgram();
      builder.program().entry = "other";
      for (int32_t resident = 0; resident < std::ssize(builder.executable.residents); ++resident)
        builder.share(resident);
      addProgram();
    }
    return builder.executable;
  }

private:
  void addProgram() {
    visible = state;
    for (int64_t count = 1 + below(3); count > 0; --count)
      visible.push_back(builder.input(bufferBytes));
    for (int64_t count = below(3); count > 0; --count)
      addTemporary();
    addSteps(6 + below(10));
    std::erase_if(visible, [&](int32_t) { return oneIn(4); });
    builder.output(visible);
  }

  int64_t below(int64_t limit) { return static_cast<int64_t>(random() % limit); }
  bool oneIn(int64_t odds) { return below(odds) == 0; }
  int32_t anyBuffer() { return visible[below(std::ssize(visible))]; }
  int32_t anySource() { return oneIn(5) ? weights : anyBuffer(); }

  Tiles someTiles() {
    Tiles tiles;
    for (int64_t mask = 1 + below(7); int32_t tile : allTiles)
      if (mask >> tile & 1)
        tiles.push_back(tile);
    return tiles;
  }

  /// Chooses an advance and an offset with which `reach` stays inside the buffer.
  void position(Operand &operand, ByteRange reach, int64_t word) {
    Shape advance;
    for (size_t loop = 0; loop < counts.size(); ++loop)
      advance.push_back(oneIn(2) ? 0 : 8 * (below(5) - 2));
    if (ByteRange swept = sweep(reach, advance, counts); swept.size() <= bufferBytes) {
      operand.advance = advance;
      reach = swept;
    }
    operand.address = word * below((bufferBytes - reach.size()) / word + 1) - reach.begin;
  }

  Call anyCall() {
    Operand from = at(anySource()), to = at(anyBuffer());
    switch (below(5)) {
    case 0:
      return copy(from, to, 8 + 8 * below(3));
    case 1:
      return fill(to, 8 + 8 * below(4), random());
    case 2:
      return add(from, to, 8 + 8 * below(2));
    case 3:
      from.strides = {8 + 8 * below(2)};
      to.strides = {8 + 8 * below(2)};
      return {.kernel = Kernel::Transpose,
              .rows = 1 + below(4),
              .width = 1 + below(4),
              .reads = {from},
              .writes = {to}};
    default:
      from.strides = {4 * (below(9) - 4)};
      to.strides = {(oneIn(3) ? -4 : 4) * (2 + below(3))};
      return copyRows(from, to, 1 + below(4), 1 + below(8));
    }
  }

  void addCall() {
    Call call = anyCall();
    if (oneIn(4))
      call.times = {2};
    for (Access access : {Access::Read, Access::Write})
      for (Operand &operand : access == Access::Read ? call.reads : call.writes) {
        operand.times.assign(call.times.size(), 8 * (below(9) - 4));
        position(operand, extentOf(call, access, 0), call.kernel == Kernel::CopyStrided ? 1 : 8);
      }
    builder.call(someTiles(), call);
  }

  /// Each receiver gets one run, and a group within one buffer sends to no sender.
  TransferGroup anyGroup(int32_t source, int32_t destination) {
    int64_t bytes = 4 + 4 * below(4);
    Operand from = at(source), to = at(destination);
    position(from, {0, 2 * bytes}, 4);
    position(to, {0, 2 * bytes}, 4);
    auto sender = static_cast<int32_t>(below(tileCount));
    Tiles others = allTiles;
    std::erase(others, sender);
    if (oneIn(2))
      return send(sender, from, others, to, bytes);
    TransferGroup group = send(sender, from, {others[0]}, to, bytes);
    addTransfer(group, sender, from.address + bytes, {others[1]}, to.address + bytes, bytes);
    return group;
  }

  void addPhase() {
    int32_t source = anySource(), destination = anyBuffer(), other = anyBuffer();
    std::vector<TransferGroup> groups = {anyGroup(source, destination)};
    if (other != source && other != destination)
      groups.push_back(anyGroup(weights, other));
    builder.phase(groups);
  }

  void addTemporary() {
    int32_t buffer = builder.buffer(bufferBytes);
    builder.call(allTiles, oneIn(2) ? fill(at(buffer), bufferBytes, random())
                                    : copy(at(anySource()), at(buffer), bufferBytes));
    visible.push_back(buffer);
  }

  /// Copies a slice that may advance, and reads it a step later.
  void addSlice() {
    Operand from = at(anyBuffer(), 32);
    if (!counts.empty() && counts.back() == 2) {
      from.advance.resize(counts.size());
      from.advance.back() = oneIn(2) ? 32 : -32;
    }
    int32_t slice = builder.buffer(32);
    builder.call(allTiles, copy(from, at(slice), 32));
    addSteps(below(2));
    if (oneIn(2))
      builder.call(someTiles(), add(at(slice), at(anyBuffer()), 16));
    else
      builder.phase({send(0, at(slice, 8), {1, 2}, at(anyBuffer()), 16)});
  }

  void addRepeat() {
    size_t outer = visible.size();
    counts.push_back(2 + below(2));
    builder.repeat(counts.back());
    // A triangle, whose count starts at 0 or falls to it.
    if (counts.size() == 2 && oneIn(2)) {
      counts.back() = counts.front() - 1;
      builder.program().steps.back() =
          oneIn(2) ? RepeatStep{0, {1}} : RepeatStep{counts.back(), {-1}};
    }
    addSteps(2 + below(6));
    builder.end();
    counts.pop_back();
    visible.resize(outer);
  }

  /// Each iteration writes one slice of a stack, forwards or backwards, and reads the first one
  /// written. The whole may be read after the repeat, or never.
  void addStack() {
    constexpr int64_t slices = 3, bytes = bufferBytes / slices;
    int32_t stack = builder.buffer(bufferBytes);
    size_t outer = visible.size();
    Shape advance(counts.size());
    advance.push_back(oneIn(2) ? bytes : -bytes);
    int64_t first = advance.back() > 0 ? 0 : bufferBytes - bytes;
    counts.push_back(slices);
    builder.repeat(slices);
    addSteps(below(3));
    Operand from = at(anySource()), to = at(stack, first, {}, advance);
    if (oneIn(2))
      builder.call(allTiles, copy(from, to, bytes));
    else
      builder.phase({send(0, from, {1, 2}, to, bytes), send(1, from, {0}, to, bytes)});
    addSteps(below(3));
    builder.call(someTiles(), add(at(stack, first), at(anyBuffer()), bytes / 2));
    addSteps(below(3));
    builder.end();
    counts.pop_back();
    visible.resize(outer);
    if (oneIn(2))
      visible.push_back(stack);
  }

  void addSteps(int64_t count) {
    for (; count > 0; --count) {
      int64_t kind = below(17);
      if (kind < 6)
        addPhase();
      else if (kind == 6)
        addTemporary();
      else if (kind == 7)
        addSlice();
      else if (kind < 10 && counts.size() < 2)
        addRepeat();
      else if (kind == 10 && counts.size() < 2)
        addStack();
      else
        addCall();
    }
  }

  std::mt19937 random;
  Builder builder{tileCount};
  int32_t weights = -1;
  std::vector<int32_t> state, visible;
  Shape counts;
};

TEST(RandomPrograms, ConsolidationKeepsEveryByte) {
  ConsolidationSummary total;
  for (unsigned seed = 0; seed < 400; ++seed) {
    Executable executable = Generator(seed).generate();
    std::vector<int> expected = interpret(executable);
    ASSERT_EQ(std::ranges::count(expected, garbage), 0) << "seed " << seed;
    int64_t cycles = costOf(executable.target, executable.programs[0]).cycles;

    ConsolidationSummary summary = consolidate(executable.programs[0], executable.target);
    if (executable.programs.size() > 1)
      consolidate(executable.programs[1], executable.target);
    ASSERT_EQ(interpret(executable), expected) << "seed " << seed;
    ASSERT_LE(costOf(executable.target, executable.programs[0]).cycles, cycles) << "seed " << seed;
    total.phasesBefore += summary.phasesBefore;
    total.phasesAfter += summary.phasesAfter;
    total.hoistedCalls += summary.hoistedCalls;
    total.sunkCalls += summary.sunkCalls;
    total.droppedCalls += summary.droppedCalls;
  }
  // The programs must really exercise the rewrites.
  EXPECT_LT(total.phasesAfter, total.phasesBefore - 500);
  EXPECT_GT(total.hoistedCalls, 100);
  EXPECT_GT(total.sunkCalls, 100);
  EXPECT_GT(total.droppedCalls, 100);
}

TEST(RandomPrograms, LinkedProgramsKeepEveryByteAndAreNoDearer) {
  for (unsigned seed = 10'000; seed < 10'200; ++seed) {
    Executable plain = Generator(seed).generate(), consolidated = plain;
    std::vector<int> expected = interpret(plain);
    ConsolidationSummary summary;
    ASSERT_TRUE(allocate(plain).fits);
    ASSERT_TRUE(consolidateAndAllocate(consolidated, &summary).fits);
    for (Executable *executable : {&plain, &consolidated}) {
      checkAllocation(*executable);
      link(*executable);
      const Program &program = executable->programs[0];
      std::vector<Shape> repeats = enclosingRepeats(program);
      for (size_t index = 0; index < repeats.size(); ++index)
        if (const auto *phase = std::get_if<ExchangeStep>(&program.steps[index]))
          timetable::check({plain.target, phase->groups, repeats[index]});
      ASSERT_EQ(interpret(*executable), expected) << "seed " << seed;
    }
    ASSERT_EQ(summary.cyclesBefore, costOf(plain.target, plain.programs[0]).cycles);
    ASSERT_EQ(summary.cyclesAfter, costOf(plain.target, consolidated.programs[0]).cycles);
    ASSERT_LE(summary.cyclesAfter, summary.cyclesBefore) << "seed " << seed;
  }
}

} // namespace
} // namespace tilec::test
