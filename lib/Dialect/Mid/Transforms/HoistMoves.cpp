#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "tilec/Dialect/Mid/Transforms.h"
#include "tilec/Planner/Problem.h"

using namespace mlir;

namespace tilec::mid {

/// The stage of an operand in chunks takes about as much room as its source, which then dies.
static bool isStageOfChunks(RedistributeOp move, Region *body) {
  auto isInside = [&](Operation *user) { return body->isAncestor(user->getParentRegion()); };
  auto next = move->hasOneUse() ? dyn_cast<RedistributeOp>(*move->user_begin()) : nullptr;
  return next && layoutOf(next).serial &&
         llvm::count_if(move.getSources()[0].getUsers(), isInside) == 1;
}

static bool isWorthHoisting(Operation *op, Region *body) {
  auto move = dyn_cast<RedistributeOp>(op);
  return move && llvm::all_of(op->getUsers(), llvm::IsaPred<ComputeOp, RedistributeOp>) &&
         (planner::isHoistable(layoutOf(move)) || isStageOfChunks(move, body));
}

void hoistMoves(func::FuncOp function) {
  function.walk([](RepeatOp repeat) {
    moveLoopInvariantCode(
        &repeat.getRegion(),
        [](Value value, Region *body) { return !body->isAncestor(value.getParentRegion()); },
        isWorthHoisting, [&](Operation *op, Region *) { op->moveBefore(repeat); });
  });
}

} // namespace tilec::mid
