#include "Idioms.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

namespace {

constexpr size_t mostOperands = 24, mostInstructions = 256;

/// The sum that adds to this one after a further product, or null.
MapOp nextAddition(MapOp map) {
  auto adds = [](MapOp op) {
    const ScalarProgram &program = op.getProgram().getValue();
    return op.getNumResults() == 1 &&
           program.instructions[program.results[0]].opcode == Opcode::Add;
  };
  auto user = adds(map) ? dyn_cast_or_null<MapOp>(soleUserOf(map.getResult(0))) : nullptr;
  if (!user || !adds(user) || user->getBlock() != map->getBlock())
    return nullptr;
  auto between = llvm::make_range(map->getIterator(), user->getIterator());
  return llvm::any_of(between, llvm::IsaPred<ContractOp>) ? user : nullptr;
}

/// Whether the map is one step of a sum over layers. As one map, that sum would keep every layer's
/// term alive to the end, and the layers would no longer look alike.
bool isInRunningSum(MapOp map) {
  constexpr int leastSteps = 3;
  int steps = 0;
  for (MapOp later = map; steps < leastSteps && (later = nextAddition(later));)
    ++steps;
  for (MapOp earlier = steps ? map : nullptr; earlier && steps < leastSteps;
       steps += bool(earlier)) {
    MapOp sum = std::exchange(earlier, nullptr);
    for (Value operand : sum.getInputs())
      if (auto producer = termOf(operand).base.getDefiningOp<MapOp>();
          producer && nextAddition(producer) == sum)
        earlier = producer;
  }
  return steps == leastSteps;
}

/// Whether fusing computes no value twice, and leaves no weight to be computed on the tiles.
bool isWorthFusing(MapOp user, const Term &term, bool userIsConstant) {
  auto producer = term.base.getDefiningOp<MapOp>();
  if (!producer || producer->getBlock() != user->getBlock() || !term.view.isInjective() ||
      (!userIsConstant && looksConstant(term.base)))
    return false;
  if (producer.getInputs().size() + user.getInputs().size() > mostOperands ||
      producer.getProgram().getValue().instructions.size() +
              user.getProgram().getValue().instructions.size() >
          mostInstructions)
    return false;
  auto feedsOnlyUser = [&](Value result) {
    return result.use_empty() || soleUserOf(result) == user;
  };
  auto viewsAlike = [&](Value operand) {
    Term other = termOf(operand);
    return other.base.getDefiningOp() != producer || other.view == term.view;
  };
  return llvm::all_of(producer.getResults(), feedsOnlyUser) &&
         llvm::all_of(user.getInputs(), viewsAlike) &&
         (userIsConstant || !isInRunningSum(producer));
}

} // namespace

void fuseMaps(func::FuncOp function) {
  // A value with several users can be fused only once they have become one map.
  for (bool changed = true; std::exchange(changed, false);)
    rewrite(function, [&](Operation *op, Builder &builder) -> Values {
      auto map = dyn_cast<MapOp>(op);
      if (!map || llvm::none_of(map.getInputs(),
                                [](Value v) { return termOf(v).base.getDefiningOp<MapOp>(); }))
        return {};
      OpenMap e(map);
      bool isConstant = looksConstant(map.getResult(0));
      std::map<Id, Id> opened;
      for (Id id : instructionsOf(e, e.results))
        if (e.termAt(id) && isWorthFusing(map, *e.termAt(id), isConstant) && e.open(id) != id)
          opened[id] = e.open(id);
      if (opened.empty())
        return {};
      if (Operation *first = e.termAt(opened.begin()->first)->base.getDefiningOp();
          nameOf(op).empty())
        op->setDiscardableAttrs(first->getDiscardableAttrDictionary());
      changed = true;
      return e.materialize(builder, e.substitute(e.results, opened));
    });
  tidy(function);
}

} // namespace tilec::graph
