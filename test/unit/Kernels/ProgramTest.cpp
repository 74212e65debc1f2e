#include "Fixture.h"

#include "tilec/Support/Numbers.h"

#include <cmath>

namespace tilec::test {
namespace {

using enum ScalarType;
constexpr ScalarType allTypes[] = {I1, I8, I16, I32, I64, F8E4M3, F8E5M2, F16, BF16, F32};

class Programs : public KernelTest {
protected:
  static constexpr int64_t width = 600;

  /// Every pair of special values over two such operands, then plain numbers, then garbage.
  Operand samples(ScalarType type, size_t operand) {
    const std::vector<double> special = {0,      -0.0, 1,     -1,  0.5,      -2.5,      3,  65504,
                                         -1e-40, 128,  -2e31, 1e3, HUGE_VAL, -HUGE_VAL, NAN};
    int64_t kinds = isFloat(type) ? std::ssize(special) : 10, size = sizeOf(type);
    Operand result = garbage(type, width * size, {0, size});
    for (int64_t i = 0; i < 400; ++i)
      memory.setNumber(result.address + i * size, type,
                       i < kinds * kinds ? special[operand == 0 ? i % kinds : i / kinds]
                                         : double(pick(-1e6, 1e6)) * 1e-5);
    return result;
  }

  void expectLikeEvaluate(Instruction instruction, const std::vector<ScalarType> &args,
                          int64_t ulps = 0) {
    memory = {};
    Call call{.kernel = Kernel::Map, .width = width};
    for (size_t i = 0; i < args.size(); ++i) {
      call.program.instructions.push_back({Opcode::Input, args[i], {-1, -1, -1}, i});
      call.reads.push_back(samples(args[i], i));
      instruction.args[i] = static_cast<int32_t>(i);
    }
    call.program.instructions.push_back(instruction);
    call.program.results = {static_cast<int32_t>(args.size())};
    call.writes = {garbage(instruction.type, width * 8, {0, sizeOf(instruction.type)})};
    SCOPED_TRACE(toString(call.program));
    expectLikeTwin(call, ulps);
  }

  static Call loop(Shape extents, int64_t serialLoops, std::string_view text) {
    return {.kernel = Kernel::Loop,
            .extents = std::move(extents),
            .serialLoops = serialLoops,
            .program = parseScalarProgram(text)};
  }
};

TEST_F(Programs, ArithmeticAgreesWithEvaluate) {
  using enum Opcode;
  for (ScalarType type : {I1, I8, I16, I32, I64, F16, F32})
    for (auto opcode = Add; opcode < Compare; opcode = Opcode(int(opcode) + 1)) {
      if (opcode >= DivU && (opcode >= MaxNum) != isFloat(type))
        continue;
      bool fitted =
          opcode == Exp || opcode == Log || opcode == Tanh || opcode == Sigmoid || opcode == Erf;
      expectLikeEvaluate({opcode, type}, std::vector(arityOf(opcode), type), fitted ? 2 : 0);
    }
}

TEST_F(Programs, ComparisonsAgreeWithEvaluate) {
  for (ScalarType type : {I1, I8, I32, I64, F16, F32})
    for (uint64_t outcomes : {1, 2, 4, 8, 6, 13, 17, 22})
      expectLikeEvaluate({Opcode::Compare, I1, {-1, -1, -1}, outcomes}, {type, type});
}

TEST_F(Programs, ConversionsAgreeWithEvaluate) {
  for (ScalarType from : allTypes) {
    expectLikeEvaluate({Opcode::Select, from}, {I1, from, from});
    for (ScalarType to : allTypes) {
      expectLikeEvaluate({Opcode::Convert, to}, {from});
      expectLikeEvaluate({Opcode::ConvertU, to}, {from});
      if (encodeInteger(from, -1) == encodeInteger(to, -1))
        expectLikeEvaluate({Opcode::Bitcast, to}, {from});
    }
  }
}

TEST_F(Programs, MapRoundsAfterEachOperation) {
  for (int trial = 0; trial < 16; ++trial) {
    int64_t rows = pick(1, 150), columns = trial < 2 ? 1000 : pick(1, 40);
    rows = columns == 1000 ? 3 : rows;
    int64_t pitch = roundUp(columns * 2, 8);
    memory = {};
    Call call{.kernel = Kernel::Map, .rows = rows, .width = columns, .counters = {{3}, {-2}}};
    call.program = parseScalarProgram(
        "x = in0:f16; bias = in1:f16; sum = in2:f32; s = convert(sum):f16; k = sqrt(2:f16); "
        "a = add(x, bias); b = mul(a, k); c = div(b, s); i = index0:i32; j = index1:i32; "
        "p = lt(i, j); d = select(p, c, x); w = convert(c):f32; yield d, w");
    call.reads = {numbers(F16, rows * pitch, {pitch, 2}), numbers(F16, pitch, {0, 2}),
                  numbers(F32, rows * 4, {4, 0})};
    call.writes = {call.reads[0], garbage(F32, rows * pitch * 2, {pitch * 2, 4})};
    expectLikeTwin(call);
  }
}

TEST_F(Programs, LoopWithAnyStrides) {
  for (int trial = 0; trial < 60; ++trial) {
    memory = {};
    Shape extents(pick(0, 4));
    for (int64_t &extent : extents)
      extent = pick(1, 7);
    Call call = loop(extents, pick(0, std::ssize(extents)),
                     "x = in0:i32; s = in1:i32; t = mul(s, 3:i32); u = add(t, x); yield u");
    Operand x = garbage(I32, 4096), total = garbage(I32, product(extents) * 4);
    x.address += 2048;
    total.strides = rowMajorStrides(extents);
    for (size_t i = 0; i < extents.size(); ++i) {
      x.strides.push_back(4 * pick(-10, 10));
      total.strides[i] *= std::ssize(extents) - int64_t(i) > call.serialLoops ? 4 : 0;
    }
    call.reads = {x, total};
    call.writes = {total};
    expectLikeTwin(call);
  }
}

TEST_F(Programs, ScanReadsThePreviousRow) {
  for (int64_t columns : {1, 5, 900}) {
    Call call = loop({columns, 9}, 1, "x = in0:f16; s = in1:f16; t = add(x, s); yield t");
    Operand history = numbers(F16, columns * 20, {2, columns * 2}), out = history;
    out.address += columns * 2;
    call.reads = {numbers(F16, columns * 18, {18, 2}), history};
    call.writes = {out};
    expectLikeTwin(call);
  }
}

TEST_F(Programs, PositionsAreClampedAndScattersKeepTheirOrder) {
  const char *text = "i = in0:i32; x = in1:f32; old = in2[i]:f32; t = sub(x, old); yield t at i";
  // Parallel updates that collide are run one at a time too.
  for (int64_t serialLoops : {1, 0}) {
    Call call = loop({3, 8}, serialLoops, text);
    Operand target = numbers(F32, 60, {4, 0});
    target.positions = 5;
    target.positionStride = 12;
    call.reads = {holding(I32, {2, -7, 2, 4, 1e9, 0, 2, 1}, {0, 4}), numbers(F32, 96, {4, 12}),
                  target};
    call.writes = {target};
    expectLikeTwin(call);
  }
}

} // namespace
} // namespace tilec::test
