#include "tilec/Task/Task.h"
#include "tilec/Support/Numbers.h"
#include "tilec/Task/ScalarBuilder.h"

#include <algorithm>
#include <cmath>
#include <gtest/gtest.h>
#include <random>

namespace tilec::test {
namespace {

using enum Opcode;
using enum ScalarType;
using Id = ScalarBuilder::Id;

/// The bits of every instruction, one at a time and without any simplification.
std::vector<uint64_t> interpret(const ScalarProgram &program, const std::vector<uint64_t> &inputs) {
  std::vector<uint64_t> values;
  for (const Instruction &instruction : program.instructions) {
    std::array<ScalarType, 3> types{};
    std::array<uint64_t, 3> bits{};
    for (int i = 0; i < arityOf(instruction.opcode); ++i) {
      types[i] = program.instructions[instruction.args[i]].type;
      bits[i] = values[instruction.args[i]];
    }
    values.push_back(instruction.opcode == Input      ? inputs[instruction.immediate]
                     : instruction.opcode == Constant ? instruction.immediate
                                                      : evaluate(instruction, types, bits));
  }
  return values;
}

/// Programs that are rich in what the builder simplifies: 0, 1, conversions and selects.
class RandomPrograms {
public:
  static constexpr std::array types = {I1, I8, I32, I64, F16, F32};

  explicit RandomPrograms(uint64_t seed) : random(seed) {
    for (size_t i = 0; i < types.size(); ++i) {
      program.instructions.push_back({.opcode = Input, .type = types[i], .immediate = i});
      program.instructions.push_back(
          {.opcode = Constant, .type = types[i], .immediate = awkward(types[i])});
    }
    for (int i = 0; i < 24; ++i) {
      program.results.push_back(Id(program.instructions.size()));
      program.instructions.push_back(next());
    }
  }

  std::vector<uint64_t> inputs() {
    std::vector<uint64_t> bits;
    for (ScalarType type : types)
      bits.push_back(awkward(type));
    return bits;
  }

  ScalarProgram program;

private:
  template <typename T, size_t N> T oneOf(const std::array<T, N> &choices) {
    return choices[random() % N];
  }

  uint64_t awkward(ScalarType type) {
    if (isFloat(type))
      return encodeFloat(type,
                         oneOf(std::array<double, 8>{0.0, -0.0, 1, -1, 0.1, 1e5, INFINITY, NAN}));
    return encodeInteger(type,
                         oneOf(std::array<int64_t, 6>{0, 1, -1, 200, (1 << 24) + 1, INT64_MIN}));
  }

  Id valueOf(ScalarType type) {
    while (true)
      if (auto id = Id(random() % program.instructions.size());
          program.instructions[id].type == type)
        return id;
  }

  Instruction next() {
    ScalarType type = oneOf(types);
    Id a = valueOf(type), b = valueOf(type);
    switch (random() % 4) {
    case 0:
      return {oneOf(std::array{Convert, Convert, ConvertU}), oneOf(types), {a, -1, -1}};
    case 1:
      if (random() % 2)
        return {Select, type, {valueOf(I1), a, b}};
      return {Compare, I1, {a, b, -1}, 1 + random() % 6};
    default:
      if (!isFloat(type) && (type == I1 || random() % 3 == 0))
        return {oneOf(std::array{And, Or, Xor}), type, {a, b, -1}};
      return {oneOf(std::array{Add, Sub, Mul, Div, Max, Min}), type, {a, b, -1}};
    }
  }

  std::mt19937_64 random;
};

TEST(ScalarBuilder, SimplifyingChangesNoResult) {
  size_t before = 0, after = 0;
  for (int seed = 0; seed < 1000; ++seed) {
    RandomPrograms random(seed);
    ScalarBuilder builder;
    std::vector<Id> arguments;
    for (ScalarType type : RandomPrograms::types)
      arguments.push_back(builder.input(arguments.size(), type));
    const ScalarProgram &plain = random.program;
    ScalarProgram simple = builder.finish(builder.splice(plain, arguments));
    before += plain.instructions.size();
    after += simple.instructions.size();

    for (int trial = 0; trial < 8; ++trial) {
      std::vector<uint64_t> inputs = random.inputs(), wanted = interpret(plain, inputs),
                            got = interpret(simple, inputs);
      for (size_t i = 0; i < plain.results.size(); ++i) {
        ScalarType type = plain.instructions[plain.results[i]].type;
        auto isNan = [&](uint64_t bits) {
          return isFloat(type) && std::isnan(decodeFloat(type, bits));
        };
        uint64_t a = wanted[plain.results[i]], b = got[simple.results[i]];
        ASSERT_TRUE(a == b || (isNan(a) && isNan(b)))
            << "seed " << seed << ", result " << i << " of " << toString(plain);
      }
    }
  }
  EXPECT_LT(after, before * 9 / 10);
}

TEST(ScalarBuilder, SharesEqualExpressionsAndFoldsConstants) {
  ScalarBuilder builder;
  Id x = builder.input(0, F32),
     six = builder.apply(Mul, builder.number(F32, 2), builder.number(F32, 3));
  EXPECT_EQ(builder.valueOf(six), 6);
  EXPECT_EQ(builder.apply(Add, six, x), builder.apply(Add, x, builder.number(F32, 6)));
  EXPECT_EQ(builder.apply(Pow, x, builder.number(F32, 2)), builder.apply(Mul, x, x));
}

TEST(ScalarBuilder, KeepsWhatOnlyLooksLikeAnIdentity) {
  ScalarBuilder builder;
  Id x = builder.input(0, F32), half = builder.input(1, F16);
  // −0 + 0 is +0.
  EXPECT_NE(builder.apply(Add, x, builder.number(F32, 0)), x);
  EXPECT_NE(builder.convert(builder.convert(x, F16), F32), x);
  EXPECT_EQ(builder.convert(builder.convert(half, F32), F16), half);
}

TEST(ScalarBuilder, ComputesStoredTypesInF32) {
  ScalarBuilder builder;
  EXPECT_EQ(toString(builder.finish({builder.apply(Exp, builder.input(0, BF16))})),
            "a = in0:bf16; b = convert(a):f32; c = exp(b); d = convert(c):bf16; yield d");
}

TEST(ScalarBuilder, FinishesWithOnlyWhatTheResultsNeed) {
  ScalarBuilder builder;
  Id late = builder.input(2, F32), unused = builder.input(1, F32), early = builder.input(0, F32);
  builder.apply(Exp, unused);
  ScalarProgram program = builder.finish({builder.apply(Sub, early, late)});
  EXPECT_EQ(toString(program), "a = in0:f32; b = in2:f32; c = sub(a, b); yield c");
}

TEST(Task, IdentitiesLeaveValuesAlone) {
  // In the order of Combine.
  constexpr Opcode opcodes[] = {Add, Max, Min, Mul, And, Or};
  for (ScalarType type : {I8, I16, I32, I64, F16, F32})
    for (size_t combine = 0; combine < (isFloat(type) ? 4 : 6); ++combine)
      for (int64_t value : {-128, -1, 0, 1, 127}) {
        uint64_t bits =
            isFloat(type) ? encodeFloat(type, double(value)) : encodeInteger(type, value);
        EXPECT_EQ(evaluate({opcodes[combine], type, {0, 1, -1}}, {type, type},
                           {bits, identityOf(Combine(combine), type)}),
                  bits)
            << nameOf(Combine(combine)) << " of " << nameOf(type);
      }
}

} // namespace
} // namespace tilec::test
