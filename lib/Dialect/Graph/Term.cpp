#include "tilec/Dialect/Graph/Term.h"

using namespace mlir;

namespace tilec::graph {

std::optional<Term> Term::through(const IndexMap &outer, uint64_t outerFill) const {
  if (!outer.guards.empty() && !view.guards.empty() && outerFill != fill)
    return std::nullopt;
  std::optional<IndexMap> both = compose(outer, view);
  if (!both)
    return std::nullopt;
  uint64_t bits = both->guards.empty() ? 0 : outer.guards.empty() ? fill : outerFill;
  return Term{base, std::move(*both), bits};
}

Term termOf(Value value) {
  auto view = value.getDefiningOp<ViewOp>();
  if (!view)
    return {value, isEmpty(value) ? IndexMap{} : IndexMap::identity(shapeOf(value))};
  Term own{view.getSource(), view.getIndex().getValue(), view.getFill()};
  if (!own.base.getDefiningOp<ViewOp>())
    return own;
  return termOf(own.base).through(own.view, own.fill).value_or(own);
}

std::optional<Term> joinTerms(ArrayRef<Term> pieces, size_t axis) {
  Value base = pieces[0].base;
  std::vector<IndexMap> views;
  for (const Term &piece : pieces)
    if (piece.base == base)
      views.push_back(piece.view);
  std::optional<IndexMap> whole =
      isEmpty(base) || views.size() < pieces.size() ? std::nullopt : tilec::join(views, axis);
  return whole ? std::optional(Term{base, *whole}) : std::nullopt;
}

std::optional<std::pair<int64_t, IndexMap>> asRowOfStack(const Term &term) {
  auto repeat = term.base.getDefiningOp<RepeatOp>();
  if (!repeat || cast<OpResult>(term.base).getResultNumber() < repeat.getNumOperands() ||
      !term.view.guards.empty() || llvm::any_of(term.view.source[0].steps, std::identity()))
    return std::nullopt;
  IndexMap view = term.view;
  view.source.erase(view.source.begin());
  return std::pair(term.view.source[0].offset, view);
}

std::optional<uint64_t> splatOf(const Term &term) {
  auto map = term.base ? term.base.getDefiningOp<MapOp>() : nullptr;
  if (!map || !map.getInputs().empty())
    return std::nullopt;
  const ScalarProgram &program = map.getProgram().getValue();
  const Instruction &result =
      program.instructions[program.results[cast<OpResult>(term.base).getResultNumber()]];
  if (result.opcode != Opcode::Constant ||
      (!term.view.guards.empty() && term.fill != result.immediate))
    return std::nullopt;
  return result.immediate;
}

SmallVector<OpOperand *> usesThroughViews(Value value) {
  SmallVector<OpOperand *> uses;
  for (OpOperand &use : value.getUses())
    if (auto view = dyn_cast<ViewOp>(use.getOwner()))
      llvm::append_range(uses, usesThroughViews(view));
    else
      uses.push_back(&use);
  return uses;
}

Operation *soleUserOf(Value value) {
  Operation *sole = nullptr;
  for (Operation *user : value.getUsers()) {
    Operation *next = isa<ViewOp>(user) ? soleUserOf(user->getResult(0)) : user;
    if (!next || (sole && sole != next))
      return nullptr;
    sole = next;
  }
  return sole;
}

bool looksConstant(Value value) {
  constexpr size_t mostOps = 256;
  llvm::SmallPtrSet<Operation *, 16> seen;
  for (Values stack = {value}; !stack.empty();) {
    Operation *op = stack.pop_back_val().getDefiningOp();
    if (!op || isa<NormOp, AttentionOp, RepeatOp>(op) || seen.size() > mostOps)
      return false;
    if (auto slice = dyn_cast<SliceOp>(op); slice && slice.getCount() > mostLayers)
      return false;
    if (seen.insert(op).second)
      for (Value operand : llvm::reverse(op->getOperands()))
        stack.push_back(operand);
  }
  return true;
}

bool hasWeights(ContractOp product) {
  return product && shapeOf(product.getResult(0)).size() == 2 &&
         looksConstant(product.getInputs()[1]) && !looksConstant(product.getInputs()[0]);
}

} // namespace tilec::graph
