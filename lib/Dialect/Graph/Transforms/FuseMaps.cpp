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

bool fitTogether(MapOp a, MapOp b) {
  auto lengthOf = [](MapOp map) { return map.getProgram().getValue().instructions.size(); };
  return a.getInputs().size() + b.getInputs().size() <= mostOperands &&
         lengthOf(a) + lengthOf(b) <= mostInstructions;
}

/// Whether fusing computes no value twice, and leaves no weight to be computed on the tiles.
bool isWorthFusing(MapOp user, const Term &term, bool userIsConstant) {
  auto producer = term.base.getDefiningOp<MapOp>();
  if (!producer || producer->getBlock() != user->getBlock() || !term.view.isInjective() ||
      (!userIsConstant && looksConstant(term.base)))
    return false;
  if (!fitTogether(producer, user))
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

/// In a loop over time, a call costs more than the few elements that it computes. So there a map
/// also takes in one that others read too, and gives its results as well.
Values joinWithSharedProducer(MapOp map, Builder &builder) {
  constexpr int64_t mostElementsPerTile = 24;
  OpenMap e(map);
  if (!isa<RepeatOp>(map->getParentOp()) ||
      product(e.shape) > mostElementsPerTile * tilesAround(map))
    return {};
  for (Value operand : map.getInputs()) {
    auto producer = operand.getDefiningOp<MapOp>();
    auto isEarlier = [&](Operation *user) {
      return map->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(map);
    };
    if (!producer || producer->getBlock() != map->getBlock() || looksConstant(operand) ||
        !fitTogether(producer, map) || llvm::any_of(producer->getUsers(), isEarlier))
      continue;
    std::map<Id, Id> opened;
    Values shared;
    for (Value result : producer.getResults()) {
      opened[e.leaf(result)] = e.open(e.leaf(result));
      if (llvm::any_of(result.getUsers(), [&](Operation *user) { return user != map; }))
        shared.push_back(result);
    }
    std::vector<Id> all = e.substitute(e.results, opened);
    for (Value result : shared)
      all.push_back(opened[e.leaf(result)]);
    Values values = e.materialize(builder, all);
    for (Value result : llvm::reverse(shared))
      result.replaceAllUsesExcept(values.pop_back_val(), map);
    return values;
  }
  return {};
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
      if (opened.empty()) {
        Values joined = joinWithSharedProducer(map, builder);
        changed |= !joined.empty();
        return joined;
      }
      if (Operation *first = e.termAt(opened.begin()->first)->base.getDefiningOp();
          nameOf(op).empty())
        op->setDiscardableAttrs(first->getDiscardableAttrDictionary());
      changed = true;
      return e.materialize(builder, e.substitute(e.results, opened));
    });
  tidy(function);
}

} // namespace tilec::graph
