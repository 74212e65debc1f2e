#include "Parts.h"

#include "tilec/Support/Text.h"

namespace tilec::ops {

void require(bool holds, std::string_view rule) {
  if (!holds)
    fail("{}", rule);
}

void expect(const Types &actual, const Types &wanted, std::string_view what) {
  if (actual.size() != wanted.size())
    fail("needs {}, not {}", countOf(std::ssize(wanted), what), actual.size());
  for (size_t i = 0; i < actual.size(); ++i)
    if (actual[i] != wanted[i])
      fail("{} {} must be {}, not {}", what, i, typeText(wanted[i].shape, wanted[i].element),
           typeText(actual[i].shape, actual[i].element));
}

void expectSignature(const Task &task, const Types &operands, const TensorType &result) {
  expect(task.operands, operands, "operand");
  expect(task.results, {result}, "result");
}

const TensorType &firstOperand(const Task &task) {
  require(!task.operands.empty(), "needs an operand");
  return task.operands[0];
}

ScalarType floatTypeOf(const Task &task) {
  ScalarType type = firstOperand(task).element;
  require(type == F16 || type == F32, "works on f16 or f32");
  return type;
}

const Shape &shapeOf(const Task &task, size_t operand, size_t rank) {
  if (operand >= task.operands.size() || task.operands[operand].shape.size() != rank)
    fail("needs an operand {} of rank {}", operand, rank);
  return task.operands[operand].shape;
}

Types withShape(Types types, const Shape &shape) {
  for (TensorType &type : types)
    type.shape = shape;
  return types;
}

void verifyProgram(const Task &task, const Types &inputs) {
  auto elementsOf = [](const Types &types) {
    std::vector<ScalarType> elements;
    for (const TensorType &type : types)
      elements.push_back(type.element);
    return elements;
  };
  verify(task.program, elementsOf(inputs), elementsOf(task.results));
  for (const Instruction &instruction : task.program.instructions)
    require(instruction.opcode != Opcode::Index &&
                (instruction.opcode != Opcode::Input || instruction.args[0] < 0),
            "its program may not read positions");
}

} // namespace tilec::ops
