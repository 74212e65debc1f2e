#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "tilec/Dialect/Mid/Transforms.h"
#include "tilec/Planner/Problem.h"

using namespace mlir;

namespace tilec::mid {

void hoistMoves(func::FuncOp function) {
  function.walk([](RepeatOp repeat) {
    moveLoopInvariantCode(
        &repeat.getRegion(),
        [](Value value, Region *body) { return !body->isAncestor(value.getParentRegion()); },
        [](Operation *op, Region *) {
          return isa<RedistributeOp>(op) && planner::isHoistable(layoutOf(op->getResult(0))) &&
                 llvm::all_of(op->getUsers(), llvm::IsaPred<ComputeOp, RedistributeOp>);
        },
        [&](Operation *op, Region *) { op->moveBefore(repeat); });
  });
}

} // namespace tilec::mid
