#include "tilec/Support/Numbers.h"
#include "tilec/Task/ScalarBuilder.h"

#include <gtest/gtest.h>

#include <cmath>

namespace tilec::test {
namespace {

using enum Opcode;
using Id = ScalarBuilder::Id;

constexpr ScalarType f32 = ScalarType::F32;
constexpr double awkward[] = {-INFINITY, -6, -0.0, 0.0, 6, INFINITY, NAN};

Id choose(ScalarBuilder &b, unsigned outcomes, Id x, double bound, bool xIfTrue) {
  Id constant = b.number(f32, bound), condition = b.compare(outcomes, x, constant);
  return xIfTrue ? b.select(condition, x, constant) : b.select(condition, constant, x);
}

TEST(Extreme, ReluIsAMaximum) {
  ScalarBuilder b;
  Id x = b.input(0, f32);
  EXPECT_EQ(choose(b, Greater | Unordered, x, 0, true), b.apply(Max, x, b.number(f32, 0)));
  EXPECT_EQ(choose(b, Greater, x, 6, false), b.apply(Min, x, b.number(f32, 6)));
  EXPECT_EQ(choose(b, Greater, x, 0, true), b.apply(MaxNum, x, b.number(f32, 0)));
}

/// A constant x folds before any simplification, and so gives the meaning as written.
void expectSameValues(unsigned outcomes, double bound, bool xIfTrue) {
  ScalarBuilder b;
  ScalarProgram simplified = b.finish({choose(b, outcomes, b.input(0, f32), bound, xIfTrue)});
  for (double value : awkward) {
    Id x = b.number(f32, value), got = b.splice(simplified, std::array{x})[0];
    Id wanted = choose(b, outcomes, x, bound, xIfTrue);
    EXPECT_TRUE(got == wanted || (std::isnan(*b.valueOf(got)) && std::isnan(*b.valueOf(wanted))))
        << "outcomes " << outcomes << " of " << value << " and " << bound;
  }
}

TEST(Extreme, EveryComparisonKeepsItsNaNsAndItsSignedZeros) {
  for (unsigned outcomes = 0; outcomes <= (Less | Equal | Greater | Unordered); ++outcomes)
    for (double bound : awkward)
      for (bool xIfTrue : {false, true})
        expectSameValues(outcomes, bound, xIfTrue);
}

} // namespace
} // namespace tilec::test
