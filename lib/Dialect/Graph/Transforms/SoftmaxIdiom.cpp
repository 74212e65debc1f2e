#include "Rows.h"

#include <cmath>

using namespace mlir;

namespace tilec::graph {

using enum Opcode;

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

} // namespace tilec::graph
