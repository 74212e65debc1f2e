#include "tilec/Dialect/Graph/State.h"

using namespace mlir;

namespace tilec::graph {

StateInfo stateInfoOf(ExpressionOp state) { return fromAttribute<StateInfo>(state.getStateAttr()); }

void setStateInfo(ExpressionOp state, const StateInfo &info) {
  state.setStateAttr(cast<DictionaryAttr>(toAttribute(state.getContext(), info)));
}

FlatSymbolRefAttr stateRead(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto function =
      argument ? dyn_cast_or_null<func::FuncOp>(argument.getOwner()->getParentOp()) : nullptr;
  return function ? function.getArgAttrOfType<FlatSymbolRefAttr>(argument.getArgNumber(), stateAttr)
                  : nullptr;
}

FlatSymbolRefAttr stateWritten(OpOperand &result) {
  auto exit = dyn_cast<func::ReturnOp>(result.getOwner());
  return exit ? exit.getParentOp().getResultAttrOfType<FlatSymbolRefAttr>(result.getOperandNumber(),
                                                                          stateAttr)
              : nullptr;
}

SmallVector<Attribute> stateSlicedBy(SliceOp slice) {
  auto stack = slice.getSource().getDefiningOp<ConcatOp>();
  if (!stack || !stack->hasOneUse() || stack.getAxis() != 0)
    return {};
  SmallVector<Attribute> names;
  for (Value piece : stack.getInputs()) {
    Term term = termOf(piece);
    if (!stateRead(term.base) || term.base.getType() != slice.getType() ||
        soleUserOf(term.base) != stack ||
        term.view != IndexMap::reshape(shapeOf(slice), shapeOf(piece)))
      return {};
    names.push_back(stateRead(term.base));
  }
  return std::ssize(names) == slice.getCount() ? names : SmallVector<Attribute>();
}

SmallVector<Attribute> stateUpdatedBy(Value stack) {
  Shape row = shapeOf(stack);
  SmallVector<Attribute> names(row[0]);
  row.erase(row.begin());
  for (Operation *user : stack.getUsers()) {
    auto view = dyn_cast<ViewOp>(user);
    auto found = view ? asRowOfStack(termOf(view)) : std::nullopt;
    if (found && found->second.isIdentity(row))
      for (OpOperand &use : view->getUses())
        if (FlatSymbolRefAttr name = stateWritten(use))
          names[found->first] = name;
  }
  return llvm::all_of(names, std::identity()) ? names : SmallVector<Attribute>();
}

static void verifyUses(func::FuncOp function, const llvm::StringMap<ExpressionOp> &declared) {
  auto check = [&](FlatSymbolRefAttr name, Value value, DenseSet<Attribute> &seen) {
    ExpressionOp state = name ? declared.lookup(name.getValue()) : nullptr;
    if (name &&
        (!state || state.getValue().getType() != value.getType() || !seen.insert(name).second))
      fail("'{}' must be declared as state of its type, and named once", name.getValue().str());
    if (!name && !seen.empty())
      fail("a function's state must come after its inputs and its outputs");
  };
  DenseSet<Attribute> read, written;
  for (Value argument : function.getArguments())
    check(stateRead(argument), argument, read);
  for (OpOperand &result : function.front().back().getOpOperands())
    check(stateWritten(result), result.get(), written);
}

StateGroups::StateGroups(ModuleOp module) {
  llvm::StringMap<ExpressionOp> declared, successors;
  for (auto state : module.getOps<ExpressionOp>()) {
    if (!state.getState())
      continue;
    declared[state.getName()] = state;
    if (std::string follows = stateInfoOf(state).follows; follows.empty())
      groups.push_back({state});
    else
      successors[follows] = state;
  }
  for (auto [number, group] : llvm::enumerate(groups))
    for (size_t last = 0; last < group.size(); ++last) {
      positions[group[last].getName()] = {number, int64_t(last)};
      if (ExpressionOp next = successors.lookup(group[last].getName());
          next && next.getValue().getType() == group[0].getValue().getType())
        group.push_back(next);
    }
  if (positions.size() != declared.size())
    fail("state may follow only state of its own type, which nothing else follows");
  for (func::FuncOp function : programsOf(module))
    verifyUses(function, declared);
}

std::optional<StateGroups::Position> StateGroups::find(ArrayRef<Attribute> names) const {
  std::optional<Position> start;
  for (auto [offset, name] : llvm::enumerate(names)) {
    auto found = positions.find(cast<FlatSymbolRefAttr>(name).getValue());
    if (found == positions.end())
      return std::nullopt;
    start = start.value_or(found->second);
    if (found->second.group != start->group ||
        found->second.first != start->first + int64_t(offset))
      return std::nullopt;
  }
  return start;
}

} // namespace tilec::graph
