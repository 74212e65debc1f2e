#include "Idioms.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

std::vector<Id> instructionsOf(const Expression &e, ArrayRef<Id> roots) {
  std::set<Id> seen;
  for (std::vector<Id> stack = roots; !stack.empty();) {
    Id id = stack.back();
    stack.pop_back();
    if (id >= 0 && seen.insert(id).second)
      llvm::append_range(stack, e[id].args);
  }
  return {seen.begin(), seen.end()};
}

std::pair<Id, double> withoutFactor(Expression &e, Id id) {
  Instruction top = e[e.open(id)];
  bool scales = isFloat(top.type) && (top.opcode == Opcode::Mul || top.opcode == Opcode::Div);
  std::optional<double> constant = scales ? e.valueOf(top.args[1]) : std::nullopt;
  if (!constant)
    return {id, 1};
  auto [rest, factor] = withoutFactor(e, top.args[0]);
  return {rest, top.opcode == Opcode::Mul ? factor * *constant : factor / *constant};
}

static bool raiseOne(Builder &builder, OpenMap &e) {
  for (Id id : instructionsOf(e, e.results)) {
    if (e[id].opcode <= Opcode::Index || !isFloat(e.typeOf(id)))
      continue;
    for (auto *raise : {raiseNorm, absorbIntoNorm, raiseSoftmax, guardSoftmax})
      if (std::optional<Id> raised = raise(builder, e, id)) {
        e.results = e.substitute(e.results, {{id, *raised}});
        return true;
      }
  }
  return false;
}

void raiseIdioms(func::FuncOp function) {
  rewrite(function, [](Operation *op, Builder &builder) -> Values {
    if (auto product = dyn_cast<ContractOp>(op)) {
      Value attention = raiseAttention(builder, product);
      return attention ? Values{attention} : Values();
    }
    if (auto attention = dyn_cast<AttentionOp>(op); attention && op->getNumOperands() == 4)
      return {simplifyMask(builder, attention)};
    auto map = dyn_cast<MapOp>(op);
    if (!map || map.getInputs().empty())
      return {};
    OpenMap e(map);
    bool changed = false;
    while (raiseOne(builder, e))
      changed = true;
    return changed ? e.materialize(builder, e.results) : Values();
  });
  // Attention takes keys in blocks, so only now is a long row a problem.
  rewrite(function, [](Operation *op, Builder &builder) {
    auto softmax = dyn_cast<SoftmaxOp>(op);
    Value spelled = softmax ? spellOutLongSoftmax(builder, softmax) : nullptr;
    return spelled ? Values{spelled} : Values();
  });
  tidy(function);
}

} // namespace tilec::graph
