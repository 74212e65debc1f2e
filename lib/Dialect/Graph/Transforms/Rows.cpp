#include "Rows.h"

using namespace mlir;

namespace tilec::graph {

namespace {

using enum Opcode;

/// The v of v^power, for a power of ±½ or −1.
std::optional<Id> matchPower(Expression &e, Id id, double power) {
  Instruction top = e[e.open(id)];
  if ((top.opcode == Sqrt && power == 0.5) || (top.opcode == Rsqrt && power == -0.5) ||
      (top.opcode == Pow && e.valueOf(top.args[1]) == power))
    return top.args[0];
  if (top.opcode != Div || e.valueOf(top.args[0]) != 1 || power > 0)
    return std::nullopt;
  return power == -1 ? top.args[1] : matchPower(e, top.args[1], -power);
}

} // namespace

std::optional<RowReduction> matchReduction(Expression &e, Id id, Combine combine) {
  const Term *found = e.termAt(e.unwidened(id));
  auto reduce = found ? found->base.getDefiningOp<ReduceOp>() : nullptr;
  if (!reduce || reduce.getCombine() != StringRef(nameOf(combine)) || !found->view.guards.empty())
    return std::nullopt;

  RowReduction row{-1, {}, 1};
  IndexMap view = found->view;
  Linear position{0, Shape(view.extents().size(), 0)};
  for (size_t axis = e.shape.size(); axis-- > 0;) {
    if (e.shape[axis] == 1 || !view.isBroadcast(axis))
      continue;
    row.axes.insert(row.axes.begin(), int64_t(axis));
    position.steps[view.firstDigit(axis)] = row.length;
    row.length *= e.shape[axis];
  }
  view.source.insert(view.source.begin(), position);
  if (row.length != shapeOf(reduce.getInputs()[0])[0])
    return std::nullopt;
  std::optional<Term> operand = termOf(reduce.getInputs()[0]).through(view);
  if (!operand)
    return std::nullopt;
  row.operand = e.leaf(*operand);
  return row;
}

bool same(Expression &e, Id a, Id b) {
  a = e.unwidened(a);
  b = e.unwidened(b);
  return a == b || e.open(a) == b || a == e.open(b);
}

bool matchQuotient(Expression &e, Id id, double power, function_ref<bool(Id, Id)> visit) {
  if (e[id].opcode == Div) {
    std::optional<Id> base = power == 1 ? e[id].args[1] : matchPower(e, e[id].args[1], power);
    return base && visit(e[id].args[0], *base);
  }
  return e.matchEitherWay(id, Mul, [&](Id a, Id factor) {
    std::optional<Id> base = matchPower(e, factor, -power);
    return base && visit(a, *base);
  });
}

Id applyToRows(Builder &builder, Expression &e, Task task, Id x, const Shape &axes,
               ArrayRef<Value> more) {
  Shape others = firstIntegers(e.shape.size());
  std::erase_if(others, [&](int64_t axis) { return llvm::is_contained(axes, axis); });
  Values operands = {builder.group(e.materialize(builder, x), {others, axes})};
  llvm::append_range(operands, more);
  task.results = {typeOf(operands[0])};
  return e.leaf(builder.ungroup(builder.task(task, operands)[0], e.shape, {others, axes}));
}

std::optional<Shape> rowAxesOf(const Expression &e, const Term &term) {
  Shape axes = firstIntegers(e.shape.size());
  std::erase_if(axes, [&](int64_t axis) { return !term.view.varies(term.view.source[1], axis); });
  std::optional<IndexMap> row = compose(IndexMap::group(e.shape, {axes}), term.view);
  bool isWhole = row && row->guards.empty() && row->shape()[0] == shapeOf(term.base)[1] &&
                 row->source[1] == Linear{0, {1}} && row->source[0].steps == Shape{0};
  return isWhole ? std::optional(axes) : std::nullopt;
}

Id remake(Builder &builder, Expression &e, Term term, Task task, ArrayRef<Value> operands) {
  task.results = {typeOf(operands[0])};
  term.base = builder.task(task, operands)[0];
  return e.leaf(term);
}

} // namespace tilec::graph
