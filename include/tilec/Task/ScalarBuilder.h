#ifndef TILEC_TASK_SCALARBUILDER_H
#define TILEC_TASK_SCALARBUILDER_H

#include "tilec/Scalar/ScalarProgram.h"

#include <map>
#include <optional>

namespace tilec {

/// Builds scalar programs. Equal instructions are shared, and constants are folded, so equal
/// expressions have equal numbers.
class ScalarBuilder {
public:
  /// The number of an instruction.
  using Id = int32_t;

  Id input(size_t operand, ScalarType type);
  Id index(size_t loop, ScalarType type);
  Id bits(ScalarType type, uint64_t bits);
  /// `value` in a float or an integer type.
  Id number(ScalarType type, double value);
  Id integer(ScalarType type, int64_t value);

  /// Arithmetic in the type of `a`. On bf16 and f8 it is done in f32, and rounded.
  Id apply(Opcode opcode, Id a, Id b = -1);
  Id compare(unsigned outcomes, Id a, Id b);
  Id select(Id condition, Id ifTrue, Id ifFalse);
  Id convert(Id value, ScalarType type, Opcode how = Opcode::Convert);
  Id add(Instruction instruction);

  /// Copies a program in, with `arguments` for its inputs, and returns its results.
  std::vector<Id> splice(const ScalarProgram &program, std::span<const Id> arguments);
  /// The instructions that the results need, in an order that depends only on the expressions.
  ScalarProgram finish(std::vector<Id> results, Id storePosition = -1) const;

  Instruction operator[](Id id) const { return instructions[id]; }
  ScalarType typeOf(Id id) const { return instructions[id].type; }
  /// The value of a constant.
  std::optional<double> valueOf(Id id) const;

private:
  std::optional<Id> simplify(const Instruction &instruction);
  std::optional<Id> asExtreme(const Instruction &select);

  std::vector<Instruction> instructions;
  std::map<Instruction, Id> known;
};

/// Whether converting keeps every value.
bool widens(ScalarType from, ScalarType to);

} // namespace tilec

#endif // TILEC_TASK_SCALARBUILDER_H
