// Finding the ops that treat items independently.

#include "Separable.h"

#include "tilec/Ops/Definition.h"

using namespace mlir;

namespace tilec::graph {
namespace {

Rule ruleOf(const Task &task) {
  Signature signature{task};
  for (const TensorType &type : task.operands)
    signature.stored.push_back(type.shape);
  return ruleFor(signature, formsOf(signature)[0]);
}

/// How each operand is cut, if the rule's axis is.
SmallVector<std::optional<Cut>> cutsAlong(const Rule &rule, int64_t axis, int64_t stride) {
  return llvm::map_to_vector(rule.operands, [&](const Rule::Access &access) -> std::optional<Cut> {
    size_t own = llvm::find(access.axes, axis) - access.axes.begin();
    return own < access.axes.size() ? std::optional(Cut{own, stride}) : std::nullopt;
  });
}

} // namespace

std::optional<Cut> Separable::cutOf(Value base) const {
  const auto *found = cuts.find(base);
  return found == cuts.end() ? std::nullopt : std::optional(found->second);
}

bool Separable::demand(Value value, std::optional<Cut> cut) {
  Term term = termOf(value);
  if (isEmpty(value) || term.base.getDefiningOp<ViewOp>())
    return false;
  std::optional<CutView> view =
      cut ? CutView::of(term.view, shapeOf(term.base), *cut, items) : std::nullopt;
  if (cut && !view)
    return false;
  if (!view || !view->source ||
      cuts.try_emplace(term.base, *view->source).first->second != view->source)
    whole.insert(term.base);
  return true;
}

bool Separable::demandOperands(Operation *op, const Cuts &wanted) {
  operandCuts[op] = wanted;
  return llvm::all_of_zip(op->getOperands(), wanted, [&](Value operand, std::optional<Cut> cut) {
    return demand(operand, cut);
  });
}

void Separable::needOperandsWhole(Operation *op) {
  for (Value value : valuesReadBy(op))
    whole.insert(termOf(value).base);
}

bool Separable::followTask(Operation *op, Cut cut) {
  Task task = taskOf(op);
  if (llvm::any_of(op->getOperands(), isEmpty))
    return false;
  Rule rule = ruleOf(task);
  int64_t axis = rule.results[0].axes[cut.axis];
  if (axis == rule.inner || rule.axes[axis].split == Rule::Split::Never)
    return false;
  if (dependsOnPosition(task, cut.axis)) {
    bool isOneStretch = rule.axes[axis].extent == cut.stride * items;
    if (!task.causal || !task.diagonalAdvance.empty() || !isOneStretch)
      return false;
    diagonals[op] = cut.stride;
  }
  return demandOperands(op, cutsAlong(rule, axis, cut.stride));
}

bool Separable::followBody(RepeatOp repeat) {
  Operation *yield = repeat.getBody()->getTerminator();
  Cuts wanted;
  for (OpResult result : repeat.getResults()) {
    std::optional<Cut> cut = cutOf(result);
    bool isCarried = result.getResultNumber() < repeat.getNumOperands();
    if (!isCarried && (!cut || cut->axis-- == 0))
      return false;
    // What nobody has asked for yet may be asked for in the next round.
    bool isKnown = cut || whole.contains(repeat.getBody()->getArgument(result.getResultNumber()));
    if (isKnown && !demand(yield->getOperand(result.getResultNumber()), cut))
      return false;
    wanted.push_back(cut);
  }
  operandCuts[yield] = wanted;
  for (Operation &op : llvm::reverse(repeat.getBody()->without_terminator())) {
    if (isa<ViewOp>(op))
      continue;
    if (llvm::any_of(op.getResults(), [&](Value result) { return cuts.contains(result); })) {
      if (!follow(&op))
        return false;
    } else if (llvm::any_of(op.getResults(),
                            [&](Value result) { return whole.contains(result); })) {
      needOperandsWhole(&op);
    }
  }
  return true;
}

bool Separable::followRepeat(RepeatOp repeat) {
  auto advances = [](AttentionOp op) {
    return op.getAdvance() ? WalkResult::interrupt() : WalkResult::advance();
  };
  if (repeat.walk(advances).wasInterrupted())
    return false;
  // A carried value is cut alike before, in and after the repeat.
  for (size_t known = 0; known != cuts.size() + whole.size();) {
    known = cuts.size() + whole.size();
    if (!followBody(repeat))
      return false;
    for (auto [argument, result] : llvm::zip(repeat.getBody()->getArguments(), repeat.getResults()))
      if (std::optional<Cut> cut = cutOf(argument))
        if (whole.contains(argument) || cuts.try_emplace(result, *cut).first->second != cut)
          return false;
  }
  Cuts wanted;
  for (auto [argument, result] : llvm::zip(repeat.getBody()->getArguments(), repeat.getResults())) {
    wanted.push_back(cutOf(result));
    if (wanted.back() ? whole.contains(argument) : !result.use_empty())
      return false;
  }
  return demandOperands(repeat, wanted);
}

bool Separable::follow(Operation *op) {
  if (llvm::any_of(op->getResults(), [&](Value result) { return whole.contains(result); }))
    return false;
  if (auto repeat = dyn_cast<RepeatOp>(op))
    return followRepeat(repeat);
  Cut cut =
      cuts[*llvm::find_if(op->getResults(), [&](Value result) { return cuts.contains(result); })];
  for (Value result : op->getResults())
    if (shapeOf(result) != shapeOf(op->getResult(0)) ||
        cuts.try_emplace(result, cut).first->second != cut)
      return false;
  if (isa<SliceOp>(op))
    return demandOperands(op, {Cut{cut.axis + 1, cut.stride}});
  if (auto concat = dyn_cast<ConcatOp>(op))
    return (op->getNumOperands() == 1 || concat.getAxis() != cut.axis) &&
           demandOperands(op, Cuts(op->getNumOperands(), cut));
  return isTask(op) && op->getNumOperands() && followTask(op, cut);
}

bool Separable::offer(Operation *op, Judge accepts) {
  // A slice belongs to the repeat that it is in.
  if (!isa<SliceOp>(op) &&
      llvm::any_of(op->getResults(), [&](Value result) { return cuts.contains(result); })) {
    if (Separable trial = *this; trial.follow(op) && (!accepts || accepts(trial, op))) {
      cuts = std::move(trial.cuts);
      whole = std::move(trial.whole);
      operandCuts = std::move(trial.operandCuts);
      diagonals = std::move(trial.diagonals);
      members.push_back(op);
      return true;
    }
  }
  needOperandsWhole(op);
  return false;
}

void Separable::offerAllBefore(Operation *op, Judge accepts) {
  while ((op = op->getPrevNode()))
    if (!isa<ViewOp>(op))
      offer(op, accepts);
}

bool Separable::addReduction(Operation *op) {
  if (!isTask(op) || op->getNumResults() != 1 || llvm::any_of(op->getOperands(), isEmpty) ||
      !isa<ReduceOp, ContractOp>(op))
    return false;
  Rule rule = ruleOf(taskOf(op));
  const Rule::Axis &inner = rule.axes[rule.inner];
  if (inner.extent % items ||
      !demandOperands(op, cutsAlong(rule, rule.inner, inner.extent / items)))
    return false;
  members.push_back(reduction = op);
  return true;
}

SmallVector<std::pair<Value, Cut>> Separable::leaves() const {
  return llvm::filter_to_vector(cuts, [&](const std::pair<Value, Cut> &entry) {
    Value value = entry.first;
    Operation *owner =
        value.getDefiningOp() ? value.getDefiningOp() : value.getParentBlock()->getParentOp();
    return !operandCuts.contains(owner);
  });
}

int64_t Separable::cutBytes() const {
  int64_t total = 0;
  for (auto [value, cut] : cuts)
    total += bytesOf(typeOf(value));
  return total;
}

bool repeatsItems(Value base, Cut cut, int64_t items) {
  auto constant = base.getDefiningOp<ConstantOp>();
  if (!constant || constant.getLayers().size() > 1)
    return false;
  auto expression = SymbolTable::lookupNearestSymbolFrom<ExpressionOp>(
      constant, cast<FlatSymbolRefAttr>(constant.getLayers()[0]));
  Separable steps(items);
  if (!steps.demand(expression.getValue(), cut))
    return false;
  steps.offerAllBefore(&expression.getBody()->back());
  return steps.leaves().empty() && !steps.hasDiagonal();
}

bool Separable::allowsRest() const {
  return llvm::all_of(members, [&](Operation *op) {
    return llvm::all_of(op->getResults(), [&](Value result) {
      std::optional<Cut> cut = cutOf(result);
      return !cut || shapeOf(result)[cut->axis] == cut->stride * items;
    });
  });
}

} // namespace tilec::graph
