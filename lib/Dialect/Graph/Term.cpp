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
    if (seen.insert(op).second)
      llvm::append_range(stack, llvm::reverse(op->getOperands()));
  }
  return true;
}

bool hasWeights(ContractOp product) {
  return product && shapeOf(product.getResult(0)).size() == 2 &&
         looksConstant(product.getInputs()[1]) && !looksConstant(product.getInputs()[0]);
}

} // namespace tilec::graph
