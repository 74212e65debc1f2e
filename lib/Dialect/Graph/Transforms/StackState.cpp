#include "tilec/Dialect/Graph/State.h"
#include "tilec/Dialect/Graph/Transforms.h"

#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;

namespace tilec::graph {

void stackState(ModuleOp module) {
  SymbolTable symbols(module);
  llvm::EquivalenceClasses<Operation *> chains;
  DenseSet<Operation *> followed;
  auto link = [&](ExpressionOp before, ExpressionOp after) {
    followed.insert(before);
    chains.unionSets(before, after);
  };
  for (const SmallVector<ExpressionOp> &group : StateGroups(module).groups)
    for (auto [before, after] : llvm::zip(group, llvm::drop_begin(group)))
      link(before, after);

  // Where two repeats ask for different orders the first has its way, and the other copies.
  auto lineUp = [&](ArrayRef<Attribute> names) {
    auto stateAt = [&](size_t i) {
      return symbols.lookup<ExpressionOp>(cast<FlatSymbolRefAttr>(names[i]).getAttr());
    };
    for (size_t i = 1; i < names.size(); ++i) {
      ExpressionOp before = stateAt(i - 1), after = stateAt(i);
      StateInfo info = stateInfoOf(after);
      if (!info.follows.empty() || followed.contains(before) || chains.isEquivalent(before, after))
        continue;
      info.follows = before.getName();
      setStateInfo(after, info);
      link(before, after);
    }
  };
  for (func::FuncOp function : programsOf(module))
    for (auto repeat : function.getOps<RepeatOp>()) {
      for (auto slice : repeat.getOps<SliceOp>())
        lineUp(stateSlicedBy(slice));
      for (Value stack : repeat.getResults().drop_front(repeat.getNumOperands()))
        lineUp(stateUpdatedBy(stack));
    }
}

} // namespace tilec::graph
