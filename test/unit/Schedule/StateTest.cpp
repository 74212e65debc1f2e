#include "../Support/Expectations.h"
#include "Builder.h"

#include "tilec/Schedule/Consolidate.h"
#include "tilec/Schedule/Link.h"

namespace tilec::test {
namespace {

TEST(State, IsCountedApartFromWeights) {
  Builder builder;
  builder.resident({0, 1}, 64);
  builder.output({builder.state({0, 1, 2, 3}, 256)});
  MemoryUse use = allocate(builder.executable);
  EXPECT_EQ(use.stateBytes, 256);
  EXPECT_EQ(use.totalStateBytes, 4 * 256);
  EXPECT_EQ(use.residentBytes, 64);
  EXPECT_EQ(use.totalResidentBytes, 2 * 64);
  EXPECT_EQ(use.runtimeBytes + use.codeBytes + use.tableBytes + use.residentBytes + use.stateBytes +
                use.arenaBytes,
            use.peakTileBytes);
}

TEST(State, KeepsItsLastWriteThoughNothingReadsIt) {
  Builder builder;
  int32_t state = builder.state({0}, 256), x = builder.input();
  builder.call({0}, fill(at(state), 256));
  builder.call({0}, copy(at(x), at(state), 256));
  builder.output({});
  EXPECT_EQ(consolidate(builder.program(), builder.executable.target).droppedCalls, 1);
  EXPECT_EQ(std::get<ComputeStep>(builder.program().steps[1]).calls.at(0).call.kernel,
            Kernel::Copy);
}

TEST(State, IsWrittenOnlyWhereItHasMemory) {
  Builder builder;
  int32_t state = builder.state({0, 1}, 256), x = builder.input();
  builder.phase({send(0, at(x), {1, 2}, at(state), 64)});
  builder.output({});
  EXPECT_REFUSED(allocate(builder.executable), "on tile 2, where it has no memory");
}

} // namespace
} // namespace tilec::test
