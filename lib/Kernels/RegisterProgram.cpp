#include "RegisterProgram.h"

#include <algorithm>

namespace tilec {
namespace {

using Kind = RegisterStep::Kind;
constexpr ScalarType f32 = ScalarType::F32;

/// Gives each instruction its registers. A conversion or a load is made only when first needed, so
/// that an f16 sum is two loads that widen, an add, and a store that rounds.
class Assigner {
public:
  explicit Assigner(const ScalarProgram &program)
      : program(program), values(program.instructions.size()) {}

  RegisterProgram run() {
    for (size_t id = 0; id < values.size(); ++id)
      define(program.instructions[id], values[id]);
    std::vector<RegisterStep> stores;
    stores.reserve(program.results.size());
    for (size_t write = 0; write < program.results.size(); ++write)
      stores.push_back(storeOf(write));
    result.body.insert(result.body.end(), stores.begin(), stores.end());
    return std::move(result);
  }

private:
  /// The registers that hold an instruction's value, or -1.
  struct Value {
    int32_t bits = -1;
    int32_t asFloat = -1;
    /// In f32, before it is rounded to its type.
    int32_t unrounded = -1;
    bool constant = false;
  };

  ScalarType typeOf(int32_t id) const { return program.instructions[id].type; }

  int32_t emit(const Value &owner, ScalarType resultType, RegisterStep step) {
    step.out = static_cast<int32_t>(result.bytesPerPoint);
    result.bytesPerPoint += sizeOf(resultType);
    (owner.constant ? result.setup : result.body).push_back(step);
    return step.out;
  }

  int32_t bitsOf(int32_t id) {
    Value &value = values[id];
    ScalarType type = typeOf(id);
    if (value.bits >= 0)
      return value.bits;
    if (value.unrounded < 0)
      return value.bits = emit(value, type, {Kind::Load, type, 0, {}, immediateOf(id)});
    if (type == f32)
      return value.unrounded;
    return value.bits = emit(value, type, {Kind::Narrow, type, 0, {value.unrounded}});
  }

  /// A narrow float as f32, and anything else as it is.
  int32_t widened(int32_t id) {
    Value &value = values[id];
    ScalarType type = typeOf(id);
    if (widenedType(type) == type)
      return bitsOf(id);
    if (value.asFloat >= 0)
      return value.asFloat;
    if (value.bits < 0 && value.unrounded < 0)
      return value.asFloat = emit(value, f32, {Kind::LoadFloats, type, 0, {}, immediateOf(id)});
    return value.asFloat = emit(value, f32, {Kind::Widen, type, 0, {bitsOf(id)}});
  }

  static ScalarType widenedType(ScalarType type) { return isFloat(type) ? f32 : type; }
  uint64_t immediateOf(int32_t id) const { return program.instructions[id].immediate; }

  int32_t positionsOf(int32_t id) {
    if (typeOf(id) == ScalarType::I64)
      return bitsOf(id);
    LaneOp extend = convertOp(typeOf(id), ScalarType::I64, typeOf(id) == ScalarType::I1);
    return emit(values[id], ScalarType::I64,
                {.kind = Kind::Compute, .args = {bitsOf(id)}, .op = extend});
  }

  void define(const Instruction &instruction, Value &value) {
    auto [opcode, type, args, immediate] = instruction;
    if (opcode == Opcode::Input) {
      if (args[0] >= 0)
        value.bits = emit(value, type, {Kind::Gather, type, 0, {positionsOf(args[0])}, immediate});
      return;
    }
    if (opcode == Opcode::Index) {
      value.bits = emit(value, type, {Kind::Index, type, 0, {}, immediate});
      return;
    }
    value.constant = std::all_of(args.begin(), args.begin() + arityOf(opcode),
                                 [&](int32_t arg) { return values[arg].constant; });
    bool converts = opcode == Opcode::Convert || opcode == Opcode::ConvertU;
    if (opcode == Opcode::Constant)
      value.bits = emit(value, type, {Kind::Constant, type, 0, {}, immediate});
    else if (opcode == Opcode::Bitcast)
      value.bits = bitsOf(args[0]);
    else if (converts && isFloat(type) && isFloat(typeOf(args[0])))
      value.unrounded = widened(args[0]);
    else
      compute(instruction, value);
  }

  LaneOp fastFormOf(const Instruction &instruction) const {
    ScalarType argType = widenedType(typeOf(instruction.args[0]));
    switch (instruction.opcode) {
    case Opcode::Select:
      return selectOp(instruction.type);
    case Opcode::Compare:
      return compareOp(argType, (instruction.immediate & AsUnsigned) != 0);
    case Opcode::Convert:
    case Opcode::ConvertU:
      // Through f32 a large integer would round twice. The other narrow floats saturate first.
      if (instruction.type == ScalarType::BF16)
        return nullptr;
      return convertOp(argType, widenedType(instruction.type),
                       instruction.opcode == Opcode::ConvertU);
    default:
      return isFloat(instruction.type) ? floatOp(instruction.opcode, instruction.type)
                                       : integerOp(instruction.opcode, instruction.type);
    }
  }

  void compute(const Instruction &instruction, Value &value) {
    RegisterStep step{.type = instruction.type,
                      .immediate = instruction.immediate,
                      .op = fastFormOf(instruction),
                      .instruction = instruction};
    step.kind = step.op ? Kind::Compute : Kind::Evaluate;
    bool onBits = !step.op || instruction.opcode == Opcode::Select;
    for (int i = 0; i < arityOf(instruction.opcode); ++i) {
      int32_t arg = instruction.args[i];
      step.args[i] = onBits ? bitsOf(arg) : widened(arg);
      step.argTypes[i] = typeOf(arg);
    }
    if (onBits || !isFloat(instruction.type))
      value.bits = emit(value, instruction.type, step);
    else
      value.unrounded = emit(value, f32, step);
  }

  RegisterStep storeOf(size_t write) {
    int32_t id = program.results[write];
    const Value &value = values[id];
    if (program.storePosition >= 0)
      return {
          Kind::Scatter, typeOf(id), 0, {bitsOf(id), positionsOf(program.storePosition)}, write};
    if (value.bits < 0 && value.unrounded >= 0 && typeOf(id) != f32)
      return {Kind::StoreFloats, typeOf(id), 0, {value.unrounded}, write};
    return {Kind::Store, typeOf(id), 0, {bitsOf(id)}, write};
  }

  const ScalarProgram &program;
  std::vector<Value> values;
  RegisterProgram result;
};

} // namespace

RegisterProgram assignRegisters(const ScalarProgram &program) { return Assigner(program).run(); }

} // namespace tilec
