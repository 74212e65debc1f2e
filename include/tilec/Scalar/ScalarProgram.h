#ifndef TILEC_SCALAR_SCALARPROGRAM_H
#define TILEC_SCALAR_SCALARPROGRAM_H

#include "tilec/Support/ScalarType.h"

#include <array>
#include <string>
#include <vector>

namespace tilec {

/// Arithmetic takes and gives one type: f16, f32 or an integer. bf16 and f8 are only loaded,
/// stored, selected and converted. A suffix U reads integers as unsigned.
// clang-format off
enum class Opcode : uint8_t {
  Input,    // Operand number `immediate`. In a `loop`, args[0] may give a data-dependent position.
  Constant, // The bits `immediate`.
  Index,    // The position of loop number `immediate`, plus that loop's counter. i32 or i64.
  // Floats and integers. Max and Min propagate NaN. Rem has the dividend's sign. On integers, Div
  // truncates, and a divisor of 0 gives 0.
  Add, Sub, Mul, Div, Rem, Neg, Abs, Max, Min, Pow,
  // Integers. A shift by the width or more gives 0, or the sign.
  DivU, RemU, MaxU, MinU, And, Or, Xor, Shl, Shr, ShrU, PopCount, LeadingZeros, TrailingZeros,
  // Floats. MaxNum and MinNum ignore NaN.
  MaxNum, MinNum, CopySign, Floor, Ceil, Trunc, Round, RoundEven,
  Exp, Exp2, ExpM1, Log, Log2, Log10, Log1p, Tanh, Sigmoid, Sqrt, Rsqrt, Cbrt, Erf, Erfc,
  Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Asinh, Acosh, Atanh,
  Compare,  // Gives i1. `immediate` is a set of `Outcome` bits.
  Select,   // args[0] ? args[1] : args[2]
  Convert,  // Any type to any. Float to integer truncates and saturates, and NaN gives 0.
  ConvertU, // The same with unsigned integers. An i1 is 1 here, and -1 under Convert.
  Bitcast,
};
// clang-format on

std::span<const std::string_view> enumNames(Opcode);
/// How many of an instruction's args the opcode needs.
int arityOf(Opcode opcode);

/// A comparison is true for the outcomes whose bits it has.
enum Outcome : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8, AsUnsigned = 16 };

struct Instruction {
  Opcode opcode = Opcode::Constant;
  ScalarType type = ScalarType::F32;
  /// Earlier instructions, or -1.
  std::array<int32_t, 3> args = {-1, -1, -1};
  uint64_t immediate = 0;

  auto operator<=>(const Instruction &) const = default;
};

/// Straight-line scalar code: the body of a map or a loop, from import to simulation.
struct ScalarProgram {
  std::vector<Instruction> instructions;
  /// The instruction that each written operand stores. All loads of a point precede its stores.
  std::vector<int32_t> results;
  /// In a `loop`, the instruction that gives the stores' data-dependent position, or -1.
  int32_t storePosition = -1;

  bool operator==(const ScalarProgram &) const = default;
};

/// Throws unless the program is well formed and well typed for these operands.
void verify(const ScalarProgram &program, std::span<const ScalarType> inputs,
            std::span<const ScalarType> outputs);

/// One line that parses to the same program, such as "a = in0:f32; b = mul(a, 0.5:f32); yield b".
std::string toString(const ScalarProgram &program);
ScalarProgram parseScalarProgram(std::string_view text);

/// The bits of an arithmetic instruction's result, given those of its args: the definition that
/// the constant folder and the vectorised interpreter share.
uint64_t evaluate(const Instruction &instruction, std::array<ScalarType, 3> argTypes,
                  std::array<uint64_t, 3> argBits);

} // namespace tilec

#endif // TILEC_SCALAR_SCALARPROGRAM_H
