#include "tilec/Support/Text.h"
#include "tilec/Task/Task.h"

#include <algorithm>

namespace tilec {

namespace {

using enum ScalarType;
using Types = std::vector<TensorType>;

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

void verifyContract(const Task &task) {
  size_t rank = task.operands[0].shape.size() == 3 ? 3 : 2;
  Shape left = shapeOf(task, 0, rank), right = left, result = left;
  result[rank - 1] = right[rank - 2] = shapeOf(task, 1, rank)[rank - 2];
  ScalarType in = task.operands[0].element, other = task.operands[1].element;
  ScalarType out = task.results[0].element;
  require(isF8(in) ? isF8(other) && out == F16
                   : other == in && (in == F16 || in == F32) && (out == in || out == F32),
          "multiplies f8 to f16, f16 to f16 or f32, or f32 to f32");
  Types wanted = {{in, left}, {other, right}};
  if (isF8(in))
    wanted.push_back({I32, {}});
  expect(task.operands, wanted, "operand");
  expect(task.results, {{out, result}}, "result");
}

void verifySerial(const Task &task) {
  const Shape &steps = task.operands[0].shape;
  require(!steps.empty() && task.operands.size() > task.results.size(), "needs an axis to walk");
  Shape rest(steps.begin() + 1, steps.end());
  Types wanted =
      withShape({task.operands.begin(), task.operands.end() - std::ssize(task.results)}, steps);
  std::ranges::copy(withShape(task.results, rest), std::back_inserter(wanted));
  expect(task.operands, wanted, "operand");
  expect(task.results, withShape(task.results, task.kind == TaskKind::Scan ? steps : rest),
         "result");
  verifyProgram(task, task.operands);
}

void verifyAttention(const Task &task) {
  ScalarType type = task.operands[0].element;
  const Shape &q = shapeOf(task, 0, 3), &v = shapeOf(task, 2, 3);
  Types wanted = {{type, q}, {type, {q[0], v[1], q[2]}}, {type, {q[0], v[1], v[2]}}};
  if (task.operands.size() > 3)
    wanted.push_back({type, {q[0], q[1], v[1]}});
  expect(task.operands, wanted, "operand");
  expect(task.results, {{type, {q[0], q[1], v[2]}}}, "result");
  require(!task.causal || q[1] + task.diagonal <= v[1], "its diagonal runs past the last key");
}

} // namespace

void verify(const Task &task) {
  require(!task.results.empty(), "needs a result");
  if (task.kind == TaskKind::Map) {
    expect(task.operands, withShape(task.operands, task.results[0].shape), "operand");
    expect(task.results, withShape(task.results, task.results[0].shape), "result");
    return verifyProgram(task, task.operands);
  }
  require(!task.operands.empty(), "needs an operand");
  const TensorType &first = task.operands[0];
  ScalarType type = first.element;
  auto signature = [&](const Types &operands, const TensorType &result) {
    expect(task.operands, operands, "operand");
    expect(task.results, {result}, "result");
  };
  if (task.kind == TaskKind::Norm || task.kind == TaskKind::Softmax ||
      task.kind == TaskKind::Attention)
    require(type == F16 || type == F32, "works on f16 or f32");

  switch (task.kind) {
  case TaskKind::Contract:
    return verifyContract(task);
  case TaskKind::Reduce:
    require(!first.shape.empty(), "needs an axis to reduce");
    require(task.disjoint || !isFloat(type) || type == F16 || type == F32,
            "works on integers, f16 or f32");
    return signature({first}, {type, Shape(first.shape.begin() + 1, first.shape.end())});
  case TaskKind::Fold:
  case TaskKind::Scan:
    return verifySerial(task);
  case TaskKind::Gather: {
    int64_t width = shapeOf(task, 0, 2)[1], count = shapeOf(task, 1, 1)[0];
    return signature({first, {I32, {count}}}, {type, {count, width}});
  }
  case TaskKind::Scatter: {
    int64_t width = shapeOf(task, 0, 2)[1], count = shapeOf(task, 1, 1)[0];
    signature({first, {I32, {count}}, {type, {count, width}}}, first);
    return verifyProgram(task, {first, first});
  }
  case TaskKind::Norm: {
    require(task.form == NormForm::Layer || task.form == NormForm::Rms,
            "is a layer or an rms norm");
    Types operands(task.form == NormForm::Rms ? 2 : 3, {type, {shapeOf(task, 0, 2)[1]}});
    operands[0] = first;
    return signature(operands, first);
  }
  case TaskKind::Softmax:
    return signature({{type, shapeOf(task, 0, 2)}}, first);
  case TaskKind::Attention:
    return verifyAttention(task);
  case TaskKind::Gelu:
    return signature(Types(std::min<size_t>(task.operands.size(), 2), {F16, first.shape}), first);
  case TaskKind::Quantize:
    require(isF8(task.results[0].element), "gives f8");
    return signature({{F16, first.shape}, {I32, {}}}, {task.results[0].element, first.shape});
  default: {
    const Shape &parts = shapeOf(task, 0, 4);
    TensorType statistics{F32, {parts[0], parts[1], parts[2]}};
    return signature({first, statistics, statistics}, {type, {parts[1], parts[2], parts[3]}});
  }
  }
}

} // namespace tilec
