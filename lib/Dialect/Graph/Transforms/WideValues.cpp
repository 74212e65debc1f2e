#include "WideValues.h"

using namespace mlir;

namespace tilec::graph {

namespace {

using enum Opcode;

/// A product this shallow combines the coordinates of a position, and is no layer of the model.
constexpr int64_t mostCoordinates = 4;

bool isWave(const Instruction &instruction) {
  return llvm::is_contained({Sin, Cos, Tan}, instruction.opcode);
}

bool convertsInteger(const ScalarProgram &program, int32_t result) {
  const Instruction &last = program.instructions[result];
  if (last.opcode != Convert || last.type != ScalarType::F32)
    return false;
  ScalarType from = program.instructions[last.args[0]].type;
  return from == ScalarType::I32 || from == ScalarType::I64;
}

/// The operands from which a map computes the arguments of its sines and cosines.
Values anglesOf(MapOp map) {
  const std::vector<Instruction> &code = map.getProgram().getValue().instructions;
  std::vector<bool> isInAngle(code.size());
  Values angles;
  for (size_t i = code.size(); i-- > 0;) {
    if (isInAngle[i] && code[i].opcode == Input)
      angles.push_back(map.getOperand(code[i].immediate));
    for (int32_t arg : code[i].args)
      if (arg >= 0 && (isInAngle[i] || isWave(code[i])))
        isInAngle[arg] = true;
  }
  return angles;
}

/// The broadcast operands of a map that converts wide integers. They scale quantised sums, and are
/// often below the range of f16.
Values scalesOf(MapOp map) {
  const ScalarProgram &program = map.getProgram().getValue();
  auto converts = [&](int32_t id) { return convertsInteger(program, id); };
  if (llvm::none_of(llvm::seq(int32_t(program.instructions.size())), converts))
    return {};
  return llvm::filter_to_vector(Values(map.getInputs()), [](Value operand) {
    return termOf(operand).view.broadcastFactor() > 1;
  });
}

} // namespace

bool hasWaves(MapOp map) { return llvm::any_of(map.getProgram().getValue().instructions, isWave); }

DenseSet<Operation *> positionsAndAnglesOf(func::FuncOp function) {
  DenseSet<Operation *> wide;
  Values angles;
  function.walk([&](MapOp map) {
    llvm::append_range(angles, anglesOf(map));
    llvm::append_range(angles, scalesOf(map));
  });
  while (!angles.empty()) {
    Value angle = termOf(angles.pop_back_val()).base;
    Operation *op = angle.getDefiningOp();
    bool isShallow =
        isa_and_present<MapOp, ConcatOp, SliceOp>(op) ||
        (isa_and_present<ContractOp>(op) && shapeOf(op->getOperand(0)).back() <= mostCoordinates);
    if (isShallow && elementOf(angle) == ScalarType::F32 && wide.insert(op).second)
      llvm::append_range(angles, op->getOperands());
  }
  function.walk([&](MapOp map) {
    const ScalarProgram &program = map.getProgram().getValue();
    if (llvm::all_of(program.results, [&](int32_t id) { return convertsInteger(program, id); }))
      wide.insert(map);
  });
  return wide;
}

bool accumulates(Value previous, Value next) {
  auto adds = [](const Instruction &instruction) {
    return isFloat(instruction.type) && (instruction.opcode == Add || instruction.opcode == Sub);
  };
  // Walks back through the ops that keep each element in its place.
  DenseSet<std::pair<Value, int>> seen;
  for (SmallVector<std::pair<Value, int>> stack = {{next, false}}; !stack.empty();) {
    auto [value, hasAdded] = stack.pop_back_val();
    if (value == previous && hasAdded)
      return true;
    if (!seen.insert({value, hasAdded}).second)
      continue;
    Operation *op = value.getDefiningOp();
    if (auto repeat = dyn_cast_or_null<RepeatOp>(op))
      stack.emplace_back(
          repeat.getBody()->back().getOperand(cast<OpResult>(value).getResultNumber()), hasAdded);
    else if (auto owner = op ? nullptr : dyn_cast<RepeatOp>(value.getParentBlock()->getParentOp()))
      stack.emplace_back(owner.getOperand(cast<BlockArgument>(value).getArgNumber()), hasAdded);
    if (!isa_and_present<ViewOp, ConcatOp, SliceOp, MapOp, ScatterOp>(op))
      continue;
    if (auto program = op->getAttrOfType<ProgramAttr>("program"))
      hasAdded |= llvm::any_of(program.getValue().instructions, adds);
    for (Value operand : op->getOperands())
      stack.emplace_back(operand, hasAdded);
  }
  return false;
}

} // namespace tilec::graph
