#include "Samples.h"
#include "tilec/Package/Cost.h"
#include "tilec/Package/Schedule.h"

using namespace tilec;
using namespace tilec::test;

TEST(Package, RoundTrips) {
  Layers layers;
  layers.addEveryKernel();
  std::vector<std::byte> bytes = packageBytes(layers.executable);
  Package package = parsePackage(bytes, "p");
  EXPECT_EQ(packageBytes(package.executable), bytes);

  const auto &loaded = std::get<ComputeStep>(package.executable.programs[0].steps[Layers::Compute]);
  for (size_t index = 0; index < loaded.calls.size(); ++index)
    EXPECT_EQ(loaded.calls[index].call, layers.call(index));
  std::vector<std::byte> biases(96);
  Layers::produce(1, biases);
  EXPECT_TRUE(std::ranges::equal(package.sections[1], biases));
}

TEST(Package, RandomProgramsRoundTrip) {
  for (int seed = 0; seed < 50; ++seed) {
    Executable executable = RandomMoves(seed).executable;
    executable.target.name.resize(seed, 'x');
    std::vector<std::byte> bytes = packageBytes(executable);
    ASSERT_EQ(packageBytes(parsePackage(bytes, "p").executable), bytes) << seed;
  }
}

TEST(Package, VersionOneStillLoads) {
  Executable executable = loadPackage(TILEC_TEST_DIR "/samples/version-1.pkg").executable;
  // By the reference checker. The busiest tile has one call of each kernel.
  EXPECT_EQ(costOf(executable.target, executable.programs[0]).byKind,
            (CyclesByKind{1935, 3546, 4752, 4482, 2127, 3573, 1152, 1872, 2136, 4086, 2700, 2058,
                          1980, 666, 1314, 7836, 45021}));
}

TEST(Package, RegularTransfersTakeLessThanAByteEach) {
  // On each of 4 chips, 16 tiles each send 20 rows to each of 16 others.
  TransferGroup group;
  for (int32_t receiver = 0; receiver < 4 * 32; receiver += 2) {
    for (int32_t row = 0; row < 20; ++row)
      for (int32_t part = 0; part < 16; ++part)
        group.transfers.push_back({receiver / 32 * 32 + 2 * part + 1, 0x80000 + 1024 * row,
                                   0x90000 + 32 * (16 * row + part), 32, receiver / 2});
    group.receiverTiles.push_back(receiver);
    group.receiverStarts.push_back(receiver / 2 + 1);
  }
  Executable executable{.target = {.chips = 4, .tiles = 32}};
  executable.programs = {
      {.steps = {HostStep{Purpose::Input}, ExchangeStep{{group}}, HostStep{Purpose::Output}}}};
  EXPECT_REFUSED(packageBytes(executable), "must have a timetable");
  timetableAll(executable);
  std::vector<std::byte> bytes = packageBytes(executable);
  EXPECT_LT(bytes.size(), group.transfers.size() / 4);

  auto transfersOf = [](const Executable &of) {
    return std::get<ExchangeStep>(of.programs[0].steps[1]).groups[0].transfers;
  };
  EXPECT_TRUE(transfersOf(parsePackage(bytes, "p").executable) == transfersOf(executable));
}

TEST(Package, ResealedDamageIsRefusedOrHarmless) {
  std::vector<std::byte> intact = packageBytes(RandomMoves(3).executable);
  int malformed = 0;
  for (size_t at = 32; at < intact.size(); at += 3) {
    std::vector<std::byte> bytes = intact;
    bytes[at] ^= std::byte(1 << at % 8);
    resealPackage(bytes);
    malformed += bool(refuses([&] { parsePackage(bytes, "p"); }, "table of transfers"));
  }
  EXPECT_GT(malformed, 20);
}

TEST(Package, WithoutWeightsHoldsNoSections) {
  Layers layers;
  layers.executable.hasWeights = false;
  layers.executable.sections[0].bytes = int64_t{1} << 34;
  std::vector<std::byte> bytes = packageBytes(layers.executable);
  EXPECT_LT(bytes.size(), 4096);
  EXPECT_TRUE(parsePackage(bytes, "p").sections[0].empty());
}

TEST(Package, AnyChangedByteOrCutIsRefused) {
  std::vector<std::byte> bytes = packageBytes(Layers().executable);
  for (size_t at = 0; at < bytes.size(); ++at) {
    ASSERT_THROW(parsePackage(std::span(bytes).first(at), "p"), Error) << at;
    bytes[at] ^= std::byte(1 << at % 8);
    ASSERT_THROW(parsePackage(bytes, "p"), Error) << at;
    bytes[at] ^= std::byte(1 << at % 8);
  }
  bytes.emplace_back();
  EXPECT_TRUE(refuses([&] { parsePackage(bytes, "p"); }, "damaged"));
}

TEST(Package, EachMegabyteHasItsChecksum) {
  Layers layers;
  layers.executable.sections[0].bytes = 2'200'000;
  std::vector<std::byte> bytes = packageBytes(layers.executable);
  bytes[1'500'000] ^= std::byte{1};
  EXPECT_TRUE(refuses([&] { parsePackage(bytes, "p"); }, "bytes 1,048,576 to 2,097,151"));
  resealPackage(bytes);
  EXPECT_NO_THROW(parsePackage(bytes, "p"));
}

TEST(Package, OtherFilesAreToldApart) {
  std::vector<std::byte> bytes = packageBytes(Layers().executable);
  EXPECT_TRUE(refuses([&] { parsePackage(std::span(bytes).first(100), "p"); }, "cut short"));
  bytes[8] = std::byte{99};
  EXPECT_TRUE(refuses([&] { parsePackage(bytes, "p"); }, "format version 99"));
  bytes[0] = std::byte{'#'};
  EXPECT_TRUE(refuses([&] { parsePackage(bytes, "p"); }, "not a package"));
}

TEST(Schedule, HasALineForEachStep) {
  TemporaryFolder folder;
  Layers layers;
  OutputFile out(folder / "schedule");
  printSchedule(layers.executable, layers.program(), out);
  out.commit();
  EXPECT_EQ(readTextFile(folder / "schedule"),
            readTextFile(TILEC_TEST_DIR "/samples/layers.jsonl"));
}
