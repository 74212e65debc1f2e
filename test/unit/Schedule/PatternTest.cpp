#include "../../../lib/Schedule/Pattern.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace tilec::schedule {
namespace {

using Bytes = std::bitset<1024>;

Bytes bytesOf(const Runs &runs) {
  Bytes bytes;
  for (ByteRange run : runs)
    for (int64_t byte = run.begin; byte < run.end; ++byte)
      bytes.set(byte);
  return bytes;
}

std::pair<Pattern, Bytes> randomPattern(std::mt19937 &random) {
  auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  int64_t begin = 480 + below(64);
  ByteRange run = {begin, begin + 1 + below(4)};
  Pattern pattern(run);
  Bytes bytes = bytesOf({run});
  for (int64_t axes = below(4); axes > 0; --axes) {
    int64_t count = 1 + below(5), stride = below(65) - 32;
    pattern.repeat(count, stride);
    while (--count > 0)
      bytes |= stride < 0 ? bytes >> -stride : bytes << stride;
  }
  return {pattern, bytes};
}

TEST(Pattern, AgreesWithSetsOfBytes) {
  std::mt19937 random(1);
  for (int round = 0; round < 4000; ++round) {
    auto [a, aBytes] = randomPattern(random);
    auto [b, bBytes] = randomPattern(random);
    Runs aRuns = a.expand(125).value_or(Runs()), bRuns = b.expand(125).value_or(Runs());
    ASSERT_EQ(bytesOf(aRuns), aBytes);
    ASSERT_EQ(a.meets(b), (aBytes & bBytes).any());
    ASSERT_EQ(a.meets(bRuns), (aBytes & bBytes).any());
    ASSERT_EQ(bytesOf(unite(aRuns, bRuns)), aBytes | bBytes);
    ASSERT_EQ(bytesOf(subtract(aRuns, bRuns)), aBytes & ~bBytes);
  }
}

TEST(Pattern, TellsLongInterleavedRowsApart) {
  Pattern even({0, 8}), odd({8, 16});
  even.repeat(1'000'000, 16);
  odd.repeat(1'000'000, 16);
  EXPECT_FALSE(even.meets(odd));
  EXPECT_FALSE(even.expand(1024));
}

} // namespace
} // namespace tilec::schedule
