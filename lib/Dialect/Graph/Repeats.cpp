// Building repeats, and changing what they carry.

#include "mlir/Transforms/RegionUtils.h"
#include "tilec/Dialect/Graph/Builder.h"

using namespace mlir;

namespace tilec::graph {

static RepeatOp createRepeat(OpBuilder &ops, Location location, int64_t count,
                             ArrayRef<Value> initial, Region &body) {
  SmallVector<Type> types(body.front().back().getOperandTypes());
  for (Type &type : llvm::drop_begin(types, initial.size()))
    type = RankedTensorType::Builder(cast<RankedTensorType>(type)).insertDim(count, 0);
  auto repeat = RepeatOp::create(ops, location, types, count, initial);
  repeat.getRegion().takeBody(body);
  return repeat;
}

RepeatOp Builder::repeat(int64_t count, ArrayRef<Value> initial,
                         function_ref<Values(Values)> body) {
  // The types of the results are not known until the body is built.
  OwningOpRef draft = RepeatOp::create(ops, location, TypeRange(), count, initial);
  {
    OpBuilder::InsertionGuard guard(ops);
    Block *block = ops.createBlock(&draft->getRegion());
    for (Value value : initial)
      block->addArgument(value.getType(), location);
    Values yields = body(Values(block->getArguments()));
    YieldOp::create(ops, location, yields);
  }
  return createRepeat(ops, draft->getLoc(), count, initial, draft->getRegion());
}

RepeatOp restate(RepeatOp old, ArrayRef<Value> initial, ArrayRef<Value> yields) {
  OpBuilder ops(old);
  old.getBody()->back().setOperands(yields);
  return createRepeat(ops, old.getLoc(), int64_t(old.getCount()), initial, old.getRegion());
}

Values valuesReadBy(Operation *op) {
  llvm::SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  Values values(op->getOperands());
  llvm::append_range(values, captured);
  return values;
}

} // namespace tilec::graph
