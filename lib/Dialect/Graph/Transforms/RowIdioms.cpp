#include "Idioms.h"

#include <cmath>

using namespace mlir;

namespace tilec::graph {

namespace {

using enum Opcode;

/// A row kernel holds whole rows. Longer ones are better left as maps and sharded reductions.
constexpr int64_t longestRow = 16384;

/// A reduction whose result is broadcast back along the axes that it reduced.
struct RowReduction {
  Id operand;
  Shape axes;
  int64_t length;
};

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

std::optional<RowReduction> matchMean(Expression &e, Id id) {
  auto [sum, factor] = withoutFactor(e, id);
  std::optional<RowReduction> row = matchReduction(e, sum, Combine::Sum);
  return row && std::abs(factor * double(row->length) - 1) < 1e-6 ? row : std::nullopt;
}

bool same(Expression &e, Id a, Id b) {
  a = e.unwidened(a), b = e.unwidened(b);
  return a == b || e.open(a) == b || a == e.open(b);
}

/// The x of x − mean(x).
std::optional<Id> matchCentred(Expression &e, Id id, const Shape &axes) {
  std::optional<std::array<Id, 3>> args = e.match(id, Sub);
  std::optional<RowReduction> mean = args ? matchMean(e, (*args)[1]) : std::nullopt;
  return mean && mean->axes == axes && same(e, mean->operand, (*args)[0])
             ? std::optional((*args)[0])
             : std::nullopt;
}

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

/// Calls visit(a, v) if `id` is a / v^power.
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

/// Applies a row op to `x`, whose rows run along `axes`.
Id applyToRows(Builder &builder, Expression &e, Task task, Id x, const Shape &axes,
               ArrayRef<Value> more = {}) {
  Shape others = firstIntegers(e.shape.size());
  std::erase_if(others, [&](int64_t axis) { return llvm::is_contained(axes, axis); });
  Values operands = {builder.group(e.materialize(builder, x), {others, axes})};
  llvm::append_range(operands, more);
  task.results = {typeOf(operands[0])};
  return e.leaf(builder.ungroup(builder.task(task, operands)[0], e.shape, {others, axes}));
}

bool isRowType(ScalarType type) { return type == ScalarType::F16 || type == ScalarType::F32; }

/// The axes of the expression along which a row op's rows run, if it sees whole rows in order.
std::optional<Shape> rowAxesOf(const Expression &e, const Term &term) {
  Shape axes = firstIntegers(e.shape.size());
  std::erase_if(axes, [&](int64_t axis) { return !term.view.varies(term.view.source[1], axis); });
  std::optional<IndexMap> row = compose(IndexMap::group(e.shape, {axes}), term.view);
  bool isWhole = row && row->guards.empty() && row->shape()[0] == shapeOf(term.base)[1] &&
                 row->source[1] == Linear{0, {1}} && row->source[0].steps == Shape{0};
  return isWhole ? std::optional(axes) : std::nullopt;
}

bool isSplat(Value value, double number) {
  Expression e(shapeOf(value));
  return e.valueOf(e.leaf(value)) == number;
}

/// The row op behind `term`, made again with other operands or settings.
Id remake(Builder &builder, Expression &e, Term term, Task task, ArrayRef<Value> operands) {
  task.results = {typeOf(operands[0])};
  term.base = builder.task(task, operands)[0];
  return e.leaf(term);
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

std::optional<Id> raiseSoftmax(Builder &builder, Expression &e, Id id) {
  std::optional<Id> raised;
  matchQuotient(e, id, 1, [&](Id weight, Id total) {
    std::optional<RowReduction> sum = matchReduction(e, total, Combine::Sum);
    auto exponent = sum && same(e, sum->operand, weight) ? e.match(weight, Exp) : std::nullopt;
    auto gap = exponent ? e.match((*exponent)[0], Sub) : std::nullopt;
    std::optional<RowReduction> peak =
        gap ? matchReduction(e, (*gap)[1], Combine::Max) : std::nullopt;
    if (!peak || peak->axes != sum->axes || !same(e, peak->operand, (*gap)[0]) ||
        !isRowType(e.typeOf(id)))
      return false;
    raised = applyToRows(builder, e, {.kind = TaskKind::Softmax}, (*gap)[0], sum->axes);
    return true;
  });
  return raised;
}

Value spellOutLongSoftmax(Builder &builder, SoftmaxOp softmax) {
  auto [type, shape] = typeOf(softmax.getResult(0));
  if (shape[1] <= longestRow)
    return nullptr;
  Expression e(shape);
  auto overRows = [&](Combine combine, Id id) {
    Task task{
        .kind = TaskKind::Reduce, .results = {{e.typeOf(id), {shape[0]}}}, .combine = combine};
    Value columns = builder.group(e.materialize(builder, id), {{1}, {0}});
    return e.leaf(builder.select(builder.task(task, columns)[0], shape, {0, -1}));
  };
  Id x = e.leaf(softmax.getInputs()[0]), peak = overRows(Combine::Max, x);
  Id weight = e.leaf(
      e.materialize(builder, e.apply(Exp, e.convert(e.apply(Sub, x, peak), ScalarType::F32))));
  Id share = e.convert(e.apply(Div, weight, overRows(Combine::Sum, weight)), type);
  if (softmax.getGuarded())
    share = e.select(e.compare(Equal, peak, e.number(type, -INFINITY)), e.number(type, 0), share);
  return e.materialize(builder, share);
}

std::optional<Id> guardSoftmax(Builder &builder, Expression &e, Id id) {
  auto [condition, ifTrue, ifFalse] = e[id].args;
  const Term *found =
      e[id].opcode == Select && e.valueOf(ifTrue) == 0 ? e.termAt(ifFalse) : nullptr;
  auto softmax = found ? found->base.getDefiningOp<SoftmaxOp>() : nullptr;
  if (!softmax)
    return std::nullopt;
  Term term = *found;

  // Either all(x == −∞), or not any(not (x == −∞)).
  auto negated = [&](Id value) -> std::optional<Id> {
    Instruction top = e[e.open(value)];
    bool isNot = (top.opcode == Xor && e.valueOf(top.args[1]) == 1) ||
                 (top.opcode == Compare && top.immediate == Equal &&
                  e.typeOf(top.args[0]) == ScalarType::I1 && e.valueOf(top.args[1]) == 0);
    return isNot ? std::optional(top.args[0]) : std::nullopt;
  };
  std::optional<Id> any = negated(condition);
  std::optional<RowReduction> all =
      matchReduction(e, any.value_or(condition), any ? Combine::Or : Combine::And);
  std::optional<Id> tested = !all ? std::nullopt : any ? negated(all->operand) : all->operand;
  std::optional<Term> scores = termOf(softmax.getInputs()[0]).through(term.view);
  if (!tested || !scores || rowAxesOf(e, term) != all->axes)
    return std::nullopt;
  Instruction test = e[e.open(*tested)];
  if (test.opcode != Compare || test.immediate != Equal || e.valueOf(test.args[1]) != -INFINITY ||
      !same(e, test.args[0], e.leaf(*scores)))
    return std::nullopt;
  return remake(builder, e, term, {.kind = TaskKind::Softmax, .guarded = true},
                softmax.getInputs()[0]);
}

} // namespace tilec::graph
