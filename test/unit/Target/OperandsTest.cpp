#include "../Support/Expectations.h"
#include "RandomCalls.h"

using namespace tilec;
using namespace tilec::test;

TEST(Operands, AnExtentCoversEveryLoopInEitherDirection) {
  Call copy{.kernel = Kernel::CopyStrided, .rows = 3, .bytes = 10, .times = {4}};
  copy.reads = {{.address = 1000, .strides = {-16}, .times = {100}, .advance = {5000}}};
  // Two rows down by 16, and three times up by 100.
  EXPECT_EQ(extentOf(copy, Access::Read, 0), (ByteRange{968, 1310}));
}

TEST(Operands, RandomCallsAreWellFormed) {
  RandomCalls calls(1, 200);
  for (size_t trial = 0; trial < 600; ++trial)
    EXPECT_NO_THROW(verify(calls.next(static_cast<Kernel>(trial % enumNames(Kernel{}).size()))));
}

TEST(Operands, MalformedCallsAreRefused) {
  auto refusesChanged = [](Kernel kernel, void (*change)(Call &), std::string_view words) {
    Call call = RandomCalls(3, 30).next(kernel);
    call.rows = call.width = 20;
    change(call);
    return refuses([&] { verify(call); }, words);
  };
  using enum Kernel;
  EXPECT_TRUE(refusesChanged(Fill, [](Call &c) { c.bytes = 12; }, "multiple of 8"));
  EXPECT_TRUE(refusesChanged(Fill, [](Call &c) { c.writes.clear(); }, "number of writes"));
  EXPECT_TRUE(refusesChanged(Copy, [](Call &c) { c.reads[0].address += 4; }, "aligned to 8"));
  EXPECT_TRUE(refusesChanged(Copy, [](Call &c) { c.times = {0}; }, "'times' is 0"));
  EXPECT_TRUE(refusesChanged(Gelu, [](Call &c) { c.reads[0].strides = {44}; }, "multiple of 8"));
  EXPECT_TRUE(
      refusesChanged(Gelu, [](Call &c) { c.writes[0].type = ScalarType::F32; }, "write (f32)"));
  EXPECT_TRUE(refusesChanged(Cast, [](Call &c) { c.scale = 32; }, "from -32 to 31"));
  EXPECT_TRUE(refusesChanged(Gather, [](Call &c) { c.counters.clear(); }, "counters"));
  EXPECT_TRUE(refusesChanged(Map, [](Call &c) { c.reads[0].strides[1] = 4; }, "along a row"));
  EXPECT_TRUE(refusesChanged(Loop, [](Call &c) { c.reads[1].positions = 0; }, "'positions'"));
  EXPECT_TRUE(
      refusesChanged(Loop, [](Call &c) { c.extents = {2, 2}, c.serialLoops = 0; }, "same place"));
}
