#include "tilec/Scalar/ScalarProgram.h"

#include "tilec/Support/Error.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Numbers.h"

namespace tilec {

std::span<const std::string_view> enumNames(Opcode) {
  // clang-format off
  static constexpr std::string_view names[] = {
    "in", "constant", "index",
    "add", "sub", "mul", "div", "rem", "neg", "abs", "max", "min", "pow",
    "div_u", "rem_u", "max_u", "min_u", "and", "or", "xor", "shl", "shr", "shr_u", "popcount",
    "leading_zeros", "trailing_zeros",
    "maxnum", "minnum", "copysign", "floor", "ceil", "trunc", "round", "roundeven",
    "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "tanh", "sigmoid", "sqrt", "rsqrt",
    "cbrt", "erf", "erfc",
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "asinh", "acosh", "atanh",
    "compare", "select", "convert", "convert_u", "bitcast",
  };
  // clang-format on
  static_assert(std::size(names) == static_cast<size_t>(Opcode::Bitcast) + 1);
  return names;
}

int arityOf(Opcode opcode) {
  using enum Opcode;
  // clang-format off
  switch (opcode) {
  case Input: case Constant: case Index:
    return 0;
  case Add: case Sub: case Mul: case Div: case Rem: case Max: case Min: case Pow:
  case DivU: case RemU: case MaxU: case MinU: case And: case Or: case Xor:
  case Shl: case Shr: case ShrU: case MaxNum: case MinNum: case CopySign: case Atan2: case Compare:
    return 2;
  case Select:
    return 3;
  default:
    return 1;
  }
  // clang-format on
}

namespace {

bool hasArithmetic(ScalarType type) {
  return !isFloat(type) || type == ScalarType::F16 || type == ScalarType::F32;
}

bool accepts(Opcode opcode, ScalarType type) {
  if (opcode >= Opcode::MaxNum)
    return hasArithmetic(type) && isFloat(type);
  return opcode >= Opcode::DivU ? !isFloat(type) : hasArithmetic(type);
}

void checkArgs(const Instruction &instruction, int32_t position) {
  int arity =
      instruction.opcode == Opcode::Input ? instruction.args[0] != -1 : arityOf(instruction.opcode);
  for (int slot = 0; slot < 3; ++slot) {
    int32_t arg = instruction.args[slot];
    if (slot < arity && (arg < 0 || arg >= position))
      fail("argument {} is {}, which is not an earlier instruction", slot, arg);
    if (slot >= arity && arg != -1)
      fail("it takes {} arguments, and has more", arity);
  }
}

void checkImmediate(const Instruction &instruction, std::span<const ScalarType> inputs) {
  uint64_t largest = 0;
  if (instruction.opcode == Opcode::Input) {
    if (instruction.immediate >= inputs.size())
      fail("it reads operand {} of {}", instruction.immediate, inputs.size());
    if (ScalarType held = inputs[instruction.immediate]; held != instruction.type)
      fail("it reads {} from an operand of {}", nameOf(instruction.type), nameOf(held));
    return;
  }
  if (instruction.opcode == Opcode::Constant)
    largest = encodeInteger(instruction.type, -1);
  else if (instruction.opcode == Opcode::Index)
    largest = limits::callLoops - 1;
  else if (instruction.opcode == Opcode::Compare)
    largest = 2 * AsUnsigned - 1;
  if (instruction.immediate > largest)
    fail("its immediate {:#x} is above {:#x}", instruction.immediate, largest);
}

bool isWellTyped(const Instruction &instruction, std::span<const ScalarType> args) {
  ScalarType type = instruction.type;
  switch (instruction.opcode) {
  case Opcode::Input:
    return args.empty() || !isFloat(args[0]);
  case Opcode::Index:
    return type == ScalarType::I32 || type == ScalarType::I64;
  case Opcode::Constant:
  case Opcode::Convert:
  case Opcode::ConvertU:
    return true;
  case Opcode::Compare:
    return type == ScalarType::I1 && args[0] == args[1] && hasArithmetic(args[0]);
  case Opcode::Select:
    return args[0] == ScalarType::I1 && args[1] == type && args[2] == type;
  case Opcode::Bitcast:
    return bitWidthOf(type) == bitWidthOf(args[0]);
  default:
    return accepts(instruction.opcode, type) && args.front() == type && args.back() == type;
  }
}

void checkTypes(const Instruction &instruction, const ScalarProgram &program) {
  std::array<ScalarType, 3> args = {};
  size_t count = 0;
  for (; count < 3 && instruction.args[count] >= 0; ++count)
    args[count] = program.instructions[instruction.args[count]].type;
  if (instruction.type == ScalarType::F64)
    fail("the machine has no f64");
  if (isWellTyped(instruction, {args.data(), count}))
    return;
  std::string names;
  for (size_t slot = 0; slot < count; ++slot)
    names += fmt::format("{}{}", slot ? ", " : "", nameOf(args[slot]));
  fail("it cannot take ({}) and give {}", names, nameOf(instruction.type));
}

void checkResults(const ScalarProgram &program, std::span<const ScalarType> outputs) {
  auto typeOf = [&](int32_t result) {
    if (result < 0 || result >= std::ssize(program.instructions))
      fail("the scalar program yields instruction {} of {}", result, program.instructions.size());
    return program.instructions[result].type;
  };
  if (program.results.size() != outputs.size())
    fail("the scalar program yields {} values for {} results", program.results.size(),
         outputs.size());
  for (size_t index = 0; index < outputs.size(); ++index)
    if (ScalarType type = typeOf(program.results[index]); type != outputs[index])
      fail("the scalar program yields {} for result {}, which is {}", nameOf(type), index,
           nameOf(outputs[index]));
  if (program.storePosition != -1 && isFloat(typeOf(program.storePosition)))
    fail("the scalar program's store position is not an integer");
}

} // namespace

void verify(const ScalarProgram &program, std::span<const ScalarType> inputs,
            std::span<const ScalarType> outputs) {
  if (std::ssize(program.instructions) > limits::scalarInstructions)
    fail("a scalar program has {} instructions, and the limit is {}", program.instructions.size(),
         limits::scalarInstructions);
  for (int32_t position = 0; position < std::ssize(program.instructions); ++position) {
    const Instruction &instruction = program.instructions[position];
    if (instruction.opcode > Opcode::Bitcast || instruction.type > ScalarType::F64)
      fail("scalar instruction {} has an unknown opcode or type", position);
    try {
      checkArgs(instruction, position);
      checkImmediate(instruction, inputs);
      checkTypes(instruction, program);
    } catch (const Error &error) {
      fail("scalar instruction {} ({}): {}", position, nameOf(instruction.opcode), error.what());
    }
  }
  checkResults(program, outputs);
}

} // namespace tilec
