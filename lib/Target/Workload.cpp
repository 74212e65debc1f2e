#include "tilec/Target/Workload.h"

#include <algorithm>
#include <tuple>

namespace tilec {
namespace {

OpClass classOf(Opcode opcode) {
  using enum Opcode;
  // clang-format off
  switch (opcode) {
  case Add: case Sub: case Mul: case Neg: case Abs: case CopySign:
  case Floor: case Ceil: case Trunc: case Round: case RoundEven:
  case And: case Or: case Xor: case Shl: case Shr: case ShrU:
  case PopCount: case LeadingZeros: case TrailingZeros:
    return OpClass::Simple;
  case Max: case Min: case MaxU: case MinU: case MaxNum: case MinNum:
    return OpClass::MinMax;
  case Index: case Compare: case Select: case Convert: case ConvertU: case Bitcast:
    return OpClass::Select;
  case Exp: case Exp2: case ExpM1:
    return OpClass::Exp;
  case Log: case Log2: case Log10: case Log1p: case Tanh:
    return OpClass::Log;
  case Sigmoid:
    return OpClass::Sigmoid;
  case Sqrt: case Rsqrt:
    return OpClass::Sqrt;
  case Div: case Rem: case DivU: case RemU:
    return OpClass::Divide;
  case Erf: case Erfc:
    return OpClass::Erf;
  case Sin: case Cos: case Tan: case Asin: case Acos: case Atan: case Atan2:
    return OpClass::Trig;
  case Pow: case Cbrt: case Sinh: case Cosh: case Asinh: case Acosh: case Atanh:
    return OpClass::Other;
  case Input: case Constant:
    break;
  }
  // clang-format on
  fail("'{}' has no price", nameOf(opcode));
}

/// The larger type or, of two of one size, the one that is dearer to compute in.
ScalarType wider(ScalarType a, ScalarType b) {
  auto rank = [](ScalarType type) {
    return std::tuple(sizeOf(type), !isFloat(type), sizeOf(pricedType(type)));
  };
  return rank(a) < rank(b) ? b : a;
}

} // namespace

std::span<const std::string_view> enumNames(OpClass) {
  static constexpr std::string_view names[] = {"simple", "minmax",  "select", "exp",
                                               "log",    "sigmoid", "sqrt",   "divide",
                                               "erf",    "trig",    "other"};
  return names;
}

ScalarType pricedType(ScalarType type) {
  if (!isFloat(type))
    return type == ScalarType::I64 ? type : ScalarType::I32;
  return type <= ScalarType::F16 ? ScalarType::F16 : ScalarType::F32;
}

std::vector<PricedOp> pricedOps(const ScalarProgram &program) {
  std::vector<PricedOp> ops;
  ops.reserve(program.instructions.size());
  for (const Instruction &instruction : program.instructions) {
    if (instruction.opcode == Opcode::Input || instruction.opcode == Opcode::Constant)
      continue;
    ScalarType type = instruction.type;
    if (instruction.opcode >= Opcode::Compare && instruction.opcode != Opcode::Select)
      type = wider(type, program.instructions[instruction.args[0]].type);
    ops.push_back({classOf(instruction.opcode), pricedType(type)});
  }
  return ops;
}

GemmMode modeOf(const Call &gemm) {
  return gemmMode(gemm.reads.at(0).type, gemm.writes.at(0).type);
}

} // namespace tilec
