#include "../Package/Samples.h"
#include "Processes.h"
#include "tilec/Kernels/Run.h"
#include "tilec/Package/Walk.h"
#include "tilec/Simulator/Simulator.h"

using namespace tilec;
using namespace tilec::test;

namespace {

using Bytes = std::vector<std::byte>;

Bytes randomBytes(int64_t count, int seed) {
  std::mt19937_64 random(seed);
  std::vector<uint64_t> words(count / 8);
  std::ranges::generate(words, std::ref(random));
  std::span bytes = std::as_bytes(std::span(words));
  return {bytes.begin(), bytes.end()};
}

/// One step at a time, and each phase from a snapshot.
Bytes plainRun(const Program &program, Bytes memory) {
  forEachExecutedStep(program, [&](size_t index, std::span<const int64_t> iterations) {
    auto at = [&](int32_t tile, int64_t address, const Shape &advance) {
      return int64_t{tile} * RandomMoves::bytes + address - RandomMoves::base +
             advanced(advance, iterations);
    };
    if (const auto *compute = std::get_if<ComputeStep>(&program.steps[index]))
      for (const auto &[tiles, call, origin] : compute->calls)
        for (int32_t tile : tiles)
          std::memmove(&memory[at(tile, call.writes[0].address, call.writes[0].advance)],
                       &memory[at(tile, call.reads[0].address, {})], call.bytes);
    const Bytes before = memory;
    if (const auto *exchange = std::get_if<ExchangeStep>(&program.steps[index]))
      for (const TransferGroup &group : exchange->groups)
        for (const Transfer &transfer : group.transfers)
          for (int32_t tile : group.receiversOf(transfer))
            std::memcpy(&memory[at(tile, transfer.destination, group.destinationAdvance)],
                        &before[at(transfer.sender, transfer.source, group.sourceAdvance)],
                        transfer.bytes);
  });
  return memory;
}

Bytes simulate(const Executable &executable, const Bytes &memory, int ranks) {
  Tensor input = Tensor::allocate(ScalarType::I8, executable.programs[0].inputs[0].shape);
  std::ranges::copy(memory, input.data.get());
  Bytes result;
  onProcesses(ranks, [&](Communicator &peer) {
    Simulator simulator({executable}, {.check = true, .communicator = &peer});
    for (const Tensor &output : simulator.run({&input, 1}).outputs)
      result.assign(output.data.get(), output.data.get() + output.bytes());
  });
  return result;
}

TEST(Moves, AgreeWithAPlainRunOnAnyNumberOfProcesses) {
  for (int seed = 0; seed < 60; ++seed) {
    Executable executable = RandomMoves(seed).executable;
    Bytes memory = randomBytes(executable.target.totalTiles() * RandomMoves::bytes, seed);
    Bytes expected = plainRun(executable.programs[0], memory);
    ASSERT_TRUE(expected != memory);
    for (int ranks : {1, 2, 3})
      ASSERT_TRUE(simulate(executable, memory, ranks) == expected) << seed << " on " << ranks;
  }
}

// Verification rests on this.
TEST(Extents, AKernelNeitherChangesNorUsesAnythingOutsideThem) {
  constexpr int64_t base = 0x5f000, size = 0x39000;
  const Bytes backgrounds[] = {randomBytes(size, 1), randomBytes(size, 2)};
  RandomCalls calls(1, 70);
  for (size_t trial = 0; trial < 450; ++trial) {
    Call call = calls.next(static_cast<Kernel>(trial % enumNames(Kernel{}).size()));
    auto copy = [&](Access access, const Bytes &from, Bytes &to) {
      for (size_t index = 0; index < operandsOf(call, access).size(); ++index) {
        ByteRange extent = extentOf(call, access, index);
        std::memcpy(&to[extent.begin - base], &from[extent.begin - base], extent.size());
      }
    };
    Bytes first = backgrounds[0], second = backgrounds[1];
    copy(Access::Read, first, second);
    copy(Access::Write, first, second);
    PreparedCall(call).run({first.data(), base}, {});
    PreparedCall(call).run({second.data(), base}, {});

    Bytes expected = backgrounds[0];
    copy(Access::Write, second, expected);
    ASSERT_EQ(std::memcmp(first.data(), expected.data(), size), 0) << nameOf(call.kernel);
  }
}

} // namespace
