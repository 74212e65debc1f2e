#include "tilec/Allocator/Checker.h"
#include "tilec/Support/Error.h"

#include <gtest/gtest.h>

namespace tilec::allocator {
namespace {

/// Elements have 16 bytes below address 64, and 32 above.
Problem sample() {
  return {
      .buffers = {{.birth = 0, .death = 2, .size = 16, .alignment = 8, .allowed = {64}},
                  {.birth = 1, .death = 3, .size = 8},
                  {.birth = 2, .death = 4, .size = 8, .preferred = {64}, .preferenceWeight = 5}},
      .required = {{0, 1}},
      .wished = {{1, 2, 7}},
      .arena = {16, 128},
      .elements = {64, 16, 32}};
}

std::string complaint(const Problem &problem, const Solution &solution) {
  try {
    check(problem, solution);
    return "";
  } catch (const Error &error) {
    return error.what();
  }
}

std::string complaintAt(std::vector<int64_t> addresses) {
  return complaint(sample(), measure(sample(), std::move(addresses)));
}

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

TEST(Checker, AcceptsReuseAfterDeath) { EXPECT_EQ(complaintAt({112, 88, 112}), ""); }

TEST(Checker, RefusesWrongAddresses) {
  EXPECT_HAS(complaintAt({108, 88, 112}), "not a multiple of 8");
  EXPECT_HAS(complaintAt({120, 88, 112}), "must end by 128");
  EXPECT_HAS(complaintAt({112, 88, 95}), "buffers 1 and 2 overlap at step 2");
  EXPECT_HAS(complaintAt({112, 88, 81}), "buffers 1 and 2 overlap at step 2");
  EXPECT_HAS(complaintAt({112, 89, 112}), "share a memory element");
  EXPECT_HAS(complaint(sample(), {{112, 88}}), "2 addresses for 3 buffers");
}

TEST(Checker, RefusesWrongFigures) {
  // Buffer 0 lies 16 below its range; 2 is outside its preference, and in the element of 1.
  const Solution honest = {{48, 32, 40}, 96, 16, 5 + 7};
  EXPECT_EQ(complaint(sample(), honest), "");
  for (auto figure : {&Solution::extent, &Solution::shortfall, &Solution::penalty}) {
    Solution boastful = honest;
    boastful.*figure = 0;
    EXPECT_HAS(complaint(sample(), boastful), "the solution states its");
  }
}

TEST(Checker, RefusesMalformedProblems) {
  auto complaintAfter = [](auto change) {
    Problem problem = sample();
    change(problem);
    return complaint(problem, {{112, 88, 112}});
  };
  EXPECT_HAS(complaintAfter([](Problem &p) { p.buffers[1].death = 0; }), "before its birth");
  EXPECT_HAS(complaintAfter([](Problem &p) { p.buffers[1].size = -1; }), "the size -1");
  EXPECT_HAS(complaintAfter([](Problem &p) { p.buffers[1].alignment = 12; }), "power of two");
  EXPECT_HAS(complaintAfter([](Problem &p) { p.buffers[1].size = addressLimit; }), "in all");
  EXPECT_HAS(complaintAfter([](Problem &p) { p.required = {{0, 3}}; }), "there are 3 buffers");
}

TEST(Elements, AreWiderAboveTheBoundary) {
  AddressRange touched = Elements().touchedBy(0x7ffff, 2);
  EXPECT_EQ(touched.begin, 0x7c000);
  EXPECT_EQ(touched.end, 0x88000);
  EXPECT_EQ(Elements().around(-1).begin, -0x4000);
}

} // namespace
} // namespace tilec::allocator
