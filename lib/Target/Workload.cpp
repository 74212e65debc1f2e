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
  default:
    return OpClass::Other;
  }
  // clang-format on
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

std::vector<ScalarType> streamsOf(const Call &map) {
  std::vector<ScalarType> streams;
  for (const auto *side : {&map.reads, &map.writes})
    for (const Operand &operand : *side)
      if (operand.strides.at(1) != 0)
        streams.push_back(operand.type);
  return streams;
}

LoopWorkload workloadOf(const Call &loop) {
  std::span<const int64_t> extents = loop.extents;
  int64_t loads =
      std::ranges::count(loop.program.instructions, Opcode::Input, &Instruction::opcode);
  return {product(extents.first(extents.size() - loop.serialLoops)),
          product(extents.last(loop.serialLoops)), loads + std::ssize(loop.writes)};
}

GemmMode modeOf(const Call &gemm) {
  return gemmMode(gemm.reads.at(0).type, gemm.writes.at(0).type);
}

int64_t castBytes(const Call &cast) {
  return cast.width * std::max(sizeOf(cast.reads.at(0).type), sizeOf(cast.writes.at(0).type));
}

} // namespace tilec
