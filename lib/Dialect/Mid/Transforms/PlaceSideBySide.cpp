#include "tilec/Dialect/Graph/State.h"
#include "tilec/Dialect/Mid/IR/MidOps.h"
#include "tilec/Dialect/Mid/Transforms.h"
#include "tilec/Layout/MoveCost.h"
#include "tilec/Ops/LocalProgram.h"
#include "llvm/ADT/EquivalenceClasses.h"

using namespace mlir;

namespace tilec::mid {
namespace {

/// Values, and the names of resident tensors, that must keep their places relative to each other.
using Classes = llvm::EquivalenceClasses<const void *>;

bool isSlowAndSmall(Operation *op, const Target &target) {
  constexpr int64_t manyPhases = 5000;
  if (!isa<ComputeOp>(op) || layoutOf(op->getResult(0)).points > target.tiles / 4)
    return false;
  auto layoutsOf = [](ValueRange values) { return llvm::map_to_vector(values, layoutOf); };
  return localProgram(cast<ComputeOp>(op).getSignature().task, layoutsOf(op->getOperands()),
                      layoutsOf(op->getResults()), target)
             .cycles(target) > manyPhases;
}

bool staysOnItsTiles(RedistributeOp op, size_t source, const Target &target) {
  const Layout &from = layoutOf(op.getSources()[source]), &to = layoutOf(op);
  if (std::min(from.points, to.points) > target.tiles / 2)
    return false;
  // Slow ops that read one value would take turns on its tiles.
  if (op.getSources().size() == 1 && !op.getSources()[0].hasOneUse() && op->hasOneUse() &&
      isSlowAndSmall(*op->user_begin(), target))
    return false;
  return op.getSources().size() > 1 ||
         (!to.serial && estimate({from, op.getView(source), to}, target).load == 0);
}

void joinValuesOf(Operation *op, const Target &target, const graph::StateGroups &state,
                  Classes &classes) {
  SmallVector<const void *> keys;
  auto add = [&](ValueRange values) {
    for (Value value : values)
      keys.push_back(value.getAsOpaquePointer());
  };
  auto joinKeys = [&] {
    for (const void *key : keys)
      classes.unionSets(keys[0], key);
    keys.clear();
  };
  if (auto repeat = dyn_cast<RepeatOp>(op)) {
    for (OpResult result : op->getResults()) {
      unsigned number = result.getResultNumber();
      add({result, repeat.getBody()->back().getOperand(number)});
      if (number < op->getNumOperands())
        add({op->getOperand(number), repeat.getBody()->getArgument(number)});
      joinKeys();
    }
    return;
  }
  add(op->getResults());
  if (auto move = dyn_cast<RedistributeOp>(op)) {
    for (auto [number, source] : llvm::enumerate(move.getSources()))
      if (staysOnItsTiles(move, number, target))
        add(source);
  } else if (!isa<YieldOp>(op)) {
    add(op->getOperands());
  }
  if (auto constant = dyn_cast<ConstantOp>(op);
      constant && constant.getResidence() == Residence::Pinned)
    keys.push_back(constant.getLayers().getAsOpaquePointer());
  else if (isa<LoadOp, StoreOp>(op))
    keys.push_back(
        &state.groups[state.find(op->getAttrOfType<ArrayAttr>("names").getValue()).value().group]);
  joinKeys();
}

} // namespace

void placeSideBySide(ModuleOp module) {
  Target target = targetOf(module);
  graph::StateGroups state(module);
  Classes classes;
  SmallVector<Value> values;
  for (func::FuncOp function : programsOf(module))
    function.walk<WalkOrder::PreOrder>([&](Operation *op) {
      joinValuesOf(op, target, state, classes);
      llvm::append_range(values, op->getResults());
      if (auto repeat = dyn_cast<RepeatOp>(op))
        llvm::append_range(values, repeat.getBody()->getArguments());
    });

  auto leaderOf = [&](Value value) { return classes.getLeaderValue(value.getAsOpaquePointer()); };
  llvm::MapVector<const void *, int64_t> widths;
  for (Value value : values) {
    int64_t &width = widths[leaderOf(value)];
    width = std::max(width, roundUp(layoutOf(value).points, 2));
  }
  // Each takes the tiles after those of the one before.
  DenseMap<const void *, int64_t> firstTiles;
  int64_t next = 0;
  for (auto [leader, width] : widths) {
    if (width > target.tiles / 2)
      continue;
    next = next + width > target.tiles ? 0 : next;
    firstTiles[leader] = std::exchange(next, next + width);
  }
  for (Value value : values) {
    Layout layout = layoutOf(value);
    layout.firstTile = firstTiles.lookup(leaderOf(value));
    value.setType(placedType(value.getContext(), layout));
  }
}

} // namespace tilec::mid
