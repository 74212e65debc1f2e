#include "Idioms.h"

#include <cmath>

using namespace mlir;

namespace tilec::graph {

namespace {

using enum Opcode;
enum Axis : size_t { Batch, Queries, Keys };

/// A mask this negative leaves nothing of the score that it is added to.
bool masks(std::optional<double> value) { return value && *value <= -1e30; }

/// Scores as factor × product + the sum of the biases.
struct Scores {
  Term product;
  double factor = 1;
  std::vector<Id> biases;
};

std::optional<Scores> matchScores(Expression &e, Id id, int depth = 0) {
  if (const Term *term = e.termAt(id);
      term && term->base.getDefiningOp<ContractOp>() && term->view.guards.empty())
    return Scores{*term};
  if (depth > 6)
    return std::nullopt;
  ScalarType type = e.typeOf(id);
  std::optional<Scores> scores;
  if (auto [rest, factor] = withoutFactor(e, id);
      rest != id && factor > 0 && (scores = matchScores(e, rest, depth + 1))) {
    scores->factor *= factor;
    for (Id &bias : scores->biases)
      bias = e.apply(Mul, bias, e.number(type, factor));
    return scores;
  }
  auto biased = [&](Id rest, Id bias) {
    if ((scores = matchScores(e, rest, depth + 1)))
      scores->biases.push_back(bias);
    return scores.has_value();
  };
  if (std::optional<std::array<Id, 3>> choice = e.match(id, Select)) {
    auto [condition, a, b] = *choice;
    if (masks(e.valueOf(b)))
      biased(a, e.select(condition, e.number(type, 0), b));
    else if (masks(e.valueOf(a)))
      biased(b, e.select(condition, a, e.number(type, 0)));
    return scores;
  }
  e.matchEitherWay(id, Add, biased);
  return scores;
}

/// One factor of the scores' product as [batch, `own`, depth], or null.
Value factorOf(Builder &builder, const Term &product, Axis own) {
  const IndexMap &view = product.view;
  Axis other = own == Queries ? Keys : Queries;
  size_t rows = view.source.size() - 2;
  if (rows && (view.varies(view.source[0], Queries) || view.varies(view.source[0], Keys)))
    return nullptr;
  bool swapped =
      view.varies(view.source[rows], Keys) || view.varies(view.source[rows + 1], Queries);
  size_t side = (own == Keys) != swapped;
  if (view.varies(view.source[rows + side], other))
    return nullptr;

  Value operand = product.base.getDefiningOp()->getOperand(side);
  IndexMap map{{view.digits[Batch], view.digits[own], {shapeOf(operand).back()}}};
  auto carry = [&](const Linear &index) {
    Linear &copy = map.source.emplace_back(Linear{index.offset});
    for (size_t axis : {Batch, own})
      llvm::append_range(
          copy.steps, ArrayRef(index.steps).slice(view.firstDigit(axis), view.digits[axis].size()));
    copy.steps.push_back(0);
  };
  if (rows)
    carry(view.source[0]);
  carry(view.source[rows + side]);
  map.source.push_back({0, Shape(map.extents().size(), 0)});
  map.source.back().steps.back() = 1;
  map.simplify();
  return builder.view(operand, map);
}

/// The d for which a condition says key ≤ query + d.
std::optional<int64_t> diagonalOf(Expression &e, Id condition, bool negated) {
  Instruction test = e[e.open(condition)];
  if (test.opcode != Compare || test.immediate >= Unordered || !e.linearOf(test.args[0]))
    return std::nullopt;
  std::optional<Linear> gap = e.linearOf(e.apply(Sub, test.args[0], test.args[1]));
  unsigned outcomes = negated ? test.immediate ^ (Less | Equal | Greater) : test.immediate;
  int64_t sign = outcomes & Less ? 1 : -1;
  if (!gap || bool(outcomes & Less) == bool(outcomes & Greater) ||
      gap->steps != Shape{0, -sign, sign})
    return std::nullopt;
  return -sign * gap->offset - !(outcomes & Equal);
}

void collectConjuncts(Expression &e, Id condition, std::vector<Id> &conjuncts) {
  std::optional<std::array<Id, 3>> both = e.match(condition, And);
  if (!both)
    return conjuncts.push_back(condition);
  collectConjuncts(e, (*both)[0], conjuncts);
  collectConjuncts(e, (*both)[1], conjuncts);
}

/// Takes the causal part out of a bias, and returns what is left of it.
Id extractCausal(Expression &e, Id bias, bool isOnlyBias, Task &task) {
  std::optional<std::array<Id, 3>> choice = e.match(e.unwidened(bias), Select);
  if (!choice || task.causal)
    return bias;
  auto [condition, seen, hidden] = *choice;
  auto hides = [&](Id id) { return masks(e.valueOf(id)); };
  bool negated = hides(seen);
  std::vector<Id> conjuncts = {condition};
  if (negated) {
    std::swap(seen, hidden);
  } else {
    conjuncts.clear();
    collectConjuncts(e, condition, conjuncts);
  }
  for (Id conjunct : conjuncts) {
    std::optional<int64_t> diagonal = diagonalOf(e, conjunct, negated);
    if (!diagonal || !hides(hidden) || e.shape[Queries] + *diagonal > e.shape[Keys])
      continue;
    // A row that a finite mask hides altogether attends to every key, future ones too.
    if (e.valueOf(hidden) != -INFINITY && (conjuncts.size() > 1 || !isOnlyBias || *diagonal < 0))
      continue;
    task.causal = true;
    task.diagonal = *diagonal;
    Id rest = e.integer(ScalarType::I1, 1);
    for (Id other : conjuncts)
      rest = other == conjunct ? rest : e.apply(And, rest, other);
    return e.convert(e.select(rest, seen, hidden), e.typeOf(bias));
  }
  return bias;
}

Value createAttention(Builder &builder, Task task, Values operands, Expression &e,
                      ArrayRef<Id> biases) {
  for (Value &operand : MutableArrayRef(operands).take_front(2)) {
    Expression factor(shapeOf(operand));
    if (auto [rest, scale] = withoutFactor(factor, factor.leaf(operand)); scale > 0 && scale != 1) {
      task.factor *= scale;
      operand = factor.materialize(builder, rest);
    }
  }
  Id total = -1;
  for (Id bias : biases)
    if (Id rest = extractCausal(e, bias, biases.size() == 1, task); e.valueOf(rest) != 0)
      total = total < 0 ? rest : e.apply(Add, total, rest);
  if (total >= 0)
    operands.push_back(e.materialize(builder, total));
  task.results = {
      {elementOf(operands[0]), {e.shape[Batch], e.shape[Queries], shapeOf(operands[2])[2]}}};
  return builder.task(task, operands)[0];
}

} // namespace

Value raiseAttention(Builder &builder, ContractOp product) {
  auto batched = [&](Value value) {
    Shape shape = shapeOf(value);
    shape.insert(shape.begin(), 3 - shape.size(), 1);
    return builder.reshape(value, shape);
  };
  // An einsum may have the softmax as either factor.
  auto isSoftmax = [](Value factor) { return termOf(factor).base.getDefiningOp<SoftmaxOp>(); };
  size_t side = !isSoftmax(product.getInputs()[0]);
  if (!isSoftmax(product.getInputs()[side]))
    return nullptr;
  Term weights = termOf(batched(product.getInputs()[side]));
  auto softmax = weights.base.getDefiningOp<SoftmaxOp>();
  ScalarType type = elementOf(product.getResult(0));
  Expression e(weights.view.shape());
  if (!softmax || type != elementOf(weights.base) || !weights.view.guards.empty())
    return nullptr;
  if (weights.view.digits[Keys] != Shape{shapeOf(weights.base)[1]} ||
      weights.view.varies(weights.view.source[0], Keys))
    return nullptr;
  Linear wholeRows{0, Shape(weights.view.extents().size(), 0)};
  wholeRows.steps.back() = 1;

  std::optional<Term> rows = termOf(softmax.getInputs()[0]).through(weights.view);
  std::optional<Scores> scores =
      rows && weights.view.source[1] == wholeRows ? matchScores(e, e.leaf(*rows)) : std::nullopt;
  Value q = scores ? factorOf(builder, scores->product, Queries) : nullptr;
  Value k = q ? factorOf(builder, scores->product, Keys) : nullptr;
  // Each tile holds a query's whole depth, and at least one panel of keys and values.
  constexpr int64_t deepest = 1024;
  Value v = builder.group(batched(product.getInputs()[!side]), {{0}, {2}, {1}});
  if (!k || elementOf(q) != type || std::max(shapeOf(q)[2], shapeOf(v)[2]) > deepest)
    return nullptr;
  Task task{.kind = TaskKind::Attention, .factor = scores->factor, .guarded = softmax.getGuarded()};
  Value result = createAttention(builder, task, {q, k, v}, e, scores->biases);
  return builder.reshape(side ? builder.group(result, {{0}, {2}, {1}}) : result,
                         shapeOf(product.getResult(0)));
}

Value simplifyMask(Builder &builder, AttentionOp attention) {
  Value bias = attention.getInputs()[3];
  Expression e(shapeOf(bias));
  return createAttention(builder, taskOf(attention), attention.getInputs().drop_back(), e,
                         e.leaf(bias));
}

} // namespace tilec::graph
