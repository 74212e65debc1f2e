#include "Rows.h"

#include <cmath>

using namespace mlir;

namespace tilec::graph {

namespace {

using enum Opcode;

std::optional<RowReduction> matchMean(Expression &e, Id id) {
  auto [sum, factor] = withoutFactor(e, id);
  std::optional<RowReduction> row = matchReduction(e, sum, Combine::Sum);
  return row && std::abs(factor * double(row->length) - 1) < 1e-6 ? row : std::nullopt;
}

/// The x of x − mean(x).
std::optional<Id> matchCentred(Expression &e, Id id, const Shape &axes) {
  std::optional<std::array<Id, 3>> args = e.match(id, Sub);
  std::optional<RowReduction> mean = args ? matchMean(e, (*args)[1]) : std::nullopt;
  return mean && mean->axes == axes && same(e, mean->operand, (*args)[0])
             ? std::optional((*args)[0])
             : std::nullopt;
}

bool isSplat(Value value, double number) {
  Expression e(shapeOf(value));
  return e.valueOf(e.leaf(value)) == number;
}

/// A model in f16 widens a norm's input and narrows its result, which the kernel does itself.
std::optional<Id> narrowNorm(Builder &builder, Expression &e, Id wide) {
  const Term *term = e.termAt(wide);
  auto norm = term && term->view.guards.empty() ? term->base.getDefiningOp<NormOp>() : nullptr;
  if (!norm)
    return std::nullopt;
  Values operands;
  for (Value operand : norm.getInputs()) {
    Expression rows(shapeOf(operand));
    Id narrow = rows.unwidened(rows.leaf(operand));
    if (rows.typeOf(narrow) != ScalarType::F16 && !isSplat(operand, 0) && !isSplat(operand, 1))
      return std::nullopt;
    operands.push_back(rows.materialize(builder, rows.convert(narrow, ScalarType::F16)));
  }
  return remake(builder, e, *term, taskOf(norm), operands);
}

} // namespace

std::optional<Id> raiseNorm(Builder &builder, Expression &e, Id id) {
  std::optional<Id> raised;
  ScalarType type = e.typeOf(id);
  matchQuotient(e, id, 0.5, [&](Id x, Id variance) {
    Task task{.kind = TaskKind::Norm, .form = NormForm::Rms, .factor = 0};
    if (auto sum = e.match(variance, Add); sum && e.valueOf((*sum)[1]) >= 0) {
      task.factor = *e.valueOf((*sum)[1]);
      variance = (*sum)[0];
    }
    std::optional<RowReduction> mean = matchMean(e, variance);
    auto square = mean ? e.match(e.unwidened(mean->operand), Mul) : std::nullopt;
    if (!square || (*square)[0] != (*square)[1] || !isRowType(type) || mean->length > longestRow)
      return false;

    std::optional<Id> centred = matchCentred(e, x, mean->axes),
                      squared = matchCentred(e, (*square)[0], mean->axes);
    Values constants = {builder.number({type, {mean->length}}, 1)};
    if (centred && squared && same(e, *centred, *squared)) {
      task.form = NormForm::Layer;
      x = *centred;
      constants.push_back(builder.number({type, {mean->length}}, 0));
    } else if (!same(e, x, (*square)[0])) {
      return false;
    }
    raised = applyToRows(builder, e, task, x, mean->axes, constants);
    return true;
  });
  return raised;
}

std::optional<Id> absorbIntoNorm(Builder &builder, Expression &e, Id id) {
  Opcode opcode = e[id].opcode;
  if (opcode == Convert && e.typeOf(id) == ScalarType::F16)
    return narrowNorm(builder, e, e[id].args[0]);
  std::optional<Id> raised;
  if (opcode != Mul && opcode != Add)
    return raised;
  e.matchEitherWay(id, opcode, [&](Id normed, Id row) {
    const Term *found = e.termAt(normed);
    auto norm = found ? found->base.getDefiningOp<NormOp>() : nullptr;
    std::optional<Shape> axes = norm ? rowAxesOf(e, *found) : std::nullopt;
    if (!axes || !e.looksConstant(row))
      return false;
    for (size_t axis = 0; axis < e.shape.size(); ++axis)
      if (e.varies(row, axis) && !llvm::is_contained(*axes, axis))
        return false;
    Values operands = norm.getInputs();
    bool hasBias = operands.size() == 3 && !isSplat(operands[2], 0);
    if (hasBias || (opcode == Mul ? !isSplat(operands[1], 1) : operands.size() < 3))
      return false;
    Term term = *found;
    operands[opcode == Mul ? 1 : 2] = builder.group(e.materialize(builder, row), {*axes});
    raised = remake(builder, e, term, taskOf(norm), operands);
    return true;
  });
  return raised;
}

} // namespace tilec::graph
