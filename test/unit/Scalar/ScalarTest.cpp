#include "../Support/Expectations.h"
#include "tilec/Scalar/ScalarProgram.h"
#include "tilec/Support/Numbers.h"

#include <random>

using namespace tilec;
using test::refuses;
using enum ScalarType;

namespace {

/// The value of an expression on literals, as a literal.
std::string fold(const std::string &expression) {
  ScalarProgram program = parseScalarProgram("a = " + expression + "; yield a");
  Instruction last = program.instructions.back();
  std::array<ScalarType, 3> types = {};
  std::array<uint64_t, 3> bits = {};
  for (int slot = 0; slot < arityOf(last.opcode); ++slot) {
    types[slot] = program.instructions[last.args[slot]].type;
    bits[slot] = program.instructions[last.args[slot]].immediate;
  }
  std::string text =
      toString({{{.type = last.type, .immediate = evaluate(last, types, bits)}}, {0}});
  return text.substr(4, text.find(';') - 4);
}

ScalarProgram randomProgram(std::mt19937_64 &random) {
  ScalarProgram program;
  for (int index = 0, count = 1 + int(random() % 40); index < count; ++index) {
    Instruction next{static_cast<Opcode>(index == 0 || random() % 2
                                             ? random() % 3
                                             : random() % enumNames(Opcode{}).size()),
                     static_cast<ScalarType>(random() % 10)};
    bool indexed = next.opcode == Opcode::Input && index > 0 && random() % 2;
    for (int slot = 0; slot < arityOf(next.opcode) + indexed; ++slot)
      next.args[slot] = index - 1 - int(random() % std::min(index, 3));
    if (next.opcode == Opcode::Constant)
      next.immediate = encodeInteger(next.type, static_cast<int64_t>(random()));
    else if (next.opcode <= Opcode::Index || next.opcode == Opcode::Compare)
      next.immediate = random() % 32;
    program.instructions.push_back(next);
    if (random() % 8 == 0 || index + 1 == count)
      program.results.push_back(index);
    if (random() % 32 == 0)
      program.storePosition = index;
  }
  return program;
}

TEST(Syntax, ReadsAsWritten) {
  for (const char *text :
       {"a = in0:f32; b = mul(a, 0.5:f32); yield b",
        "a = index1:i32; b = in2[a]:f16; c = lt_u(a, -7:i32); d = select(c, b, -inf:f16); "
        "e = convert(d):bf16; yield e, c at a",
        "a = 65504:f16; b = max(a, a); c = add(0x7fc00001:f32, 1e-12:f32); yield b, c"})
    EXPECT_EQ(toString(parseScalarProgram(text)), text);
}

TEST(Syntax, RandomProgramsRoundTrip) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    ScalarProgram program = randomProgram(random);
    ASSERT_EQ(parseScalarProgram(toString(program)), program) << toString(program);
  }
}

TEST(Syntax, DamagedTextIsRefusedOrRoundTrips) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text = toString(randomProgram(random));
    text[random() % text.size()] = text[random() % text.size()];
    try {
      ScalarProgram program = parseScalarProgram(text);
      ASSERT_EQ(parseScalarProgram(toString(program)), program) << text;
    } catch (const Error &error) {
      ASSERT_NE(std::string(error.what()).find("at character"), std::string::npos);
    }
  }
}

TEST(Verify, NamesWhatIsWrong) {
  auto check = [](const char *text) {
    return [=] { verify(parseScalarProgram(text), {{F32, BF16}}, {{F32}}); };
  };
  check("a = in1:bf16; b = convert(a):f32; yield b")();
  EXPECT_TRUE(refuses(check("a = in2:f32; yield a"), "operand 2 of 2"));
  EXPECT_TRUE(refuses(check("a = in0:f16; yield a"), "reads f16 from an operand of f32"));
  EXPECT_TRUE(refuses(check("a = in1:bf16; b = add(a, a); yield b"), "cannot take (bf16, bf16)"));
  EXPECT_TRUE(refuses(check("a = in0:f32; b = shl(a, a); yield b"), "(shl)"));
  EXPECT_TRUE(refuses(check("a = in0:f32; b = bitcast(a):i16; yield a"), "give i16"));
  EXPECT_TRUE(refuses(check("a = 1:f64; yield a"), "no f64"));
  EXPECT_TRUE(refuses(check("a = 1:i32; yield a"), "yields i32"));
  EXPECT_TRUE(refuses([] { verify({{{Opcode::Neg, F32, {0, -1, -1}}}, {0}}, {}, {{F32}}); },
                      "not an earlier instruction"));
}

TEST(Evaluate, Integers) {
  EXPECT_EQ(fold("add(127:i8, 1:i8)"), "-128:i8");
  EXPECT_EQ(fold("div(-7:i32, 2:i32)"), "-3:i32");
  EXPECT_EQ(fold("div(7:i32, 0:i32)"), "0:i32");
  EXPECT_EQ(fold("div(-9223372036854775808:i64, -1:i64)"), "-9223372036854775808:i64");
  EXPECT_EQ(fold("div_u(-1:i8, 2:i8)"), "127:i8");
  EXPECT_EQ(fold("shr(-8:i16, 99:i16)"), "-1:i16");
  EXPECT_EQ(fold("shl(1:i32, 32:i32)"), "0:i32");
  EXPECT_EQ(fold("pow(-1:i32, -3:i32)"), "-1:i32");
  EXPECT_EQ(fold("leading_zeros(1:i16)"), "15:i16");
  EXPECT_EQ(fold("lt_u(1:i32, -1:i32)"), "1:i1");
}

TEST(Evaluate, Floats) {
  EXPECT_EQ(fold("mul(300:f16, 300:f16)"), "65504:f16");
  EXPECT_EQ(fold("exp(1000:f16)"), "65504:f16");
  EXPECT_EQ(fold("div(-1:f16, 0:f16)"), "-inf:f16");
  EXPECT_EQ(fold("max(nan:f32, 1:f32)"), "nan:f32");
  EXPECT_EQ(fold("maxnum(nan:f32, 1:f32)"), "1:f32");
  EXPECT_EQ(fold("min(0:f32, -0:f32)"), "-0:f32");
  EXPECT_EQ(fold("roundeven(2.5:f32)"), "2:f32");
  EXPECT_EQ(fold("ne(nan:f32, 1:f32)"), "0:i1");
  EXPECT_EQ(fold("ne_or_nan(nan:f32, 1:f32)"), "1:i1");
}

TEST(Evaluate, Conversions) {
  EXPECT_EQ(fold("convert(1:i1):f32"), "-1:f32");
  EXPECT_EQ(fold("convert_u(1:i1):f32"), "1:f32");
  EXPECT_EQ(fold("convert(1e30:f32):i64"), "9223372036854775807:i64");
  EXPECT_EQ(fold("convert(-300.7:f32):i8"), "-128:i8");
  EXPECT_EQ(fold("convert_u(300:f32):i8"), "-1:i8");
  EXPECT_EQ(fold("convert(nan:f16):i32"), "0:i32");
  EXPECT_EQ(fold("bitcast(1:f32):i32"), "1065353216:i32");
}

} // namespace
