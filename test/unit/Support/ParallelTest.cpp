#include "tilec/Support/Parallel.h"

#include "Expectations.h"

#include <algorithm>

using namespace tilec;

TEST(Parallel, NestedLoopsVisitEachIndexOnce) {
  std::vector<int> visits(5000);
  parallelFor(50, [&](int64_t i) { parallelFor(100, [&](int64_t j) { ++visits[i * 100 + j]; }); });
  EXPECT_EQ(std::ranges::count(visits, 1), 5000);
}

TEST(Parallel, TheLowestFailureIsReported) {
  auto failFrom400 = [](int64_t index) {
    if (index >= 400)
      fail("index {}.", index);
  };
  EXPECT_TRUE(test::refuses([&] { parallelFor(1000, failFrom400); }, "index 400."));
}
