#include "Retyped.h"
#include "tilec/Support/Numbers.h"

namespace tilec::graph {

void Retyped::copyConstant(mlir::Operation *op) {
  mlir::Operation *copy = builder.ops.clone(*op);
  for (mlir::OpOperand &operand : copy->getOpOperands())
    operand.set(current(operand.get()));
  for (auto [old, now] : llvm::zip(op->getResults(), copy->getResults()))
    set(old, now);
}

Value Retyped::get(const Term &old, ScalarType hint) {
  Value base = current(old.base);
  ScalarType written = elementOf(old.base);
  if (isEmpty(base))
    return base;
  if (isFlexible(old.base) && isAdjustable(written))
    base = builder.convert(base, hint);
  ScalarType type = elementOf(base);
  return builder.view(base, old.view,
                      type == written ? old.fill
                                      : encodeFloat(type, decodeFloat(written, old.fill)));
}

Value Retyped::as(Value old, ScalarType type) {
  Value now = get(termOf(old), type);
  return isAdjustable(elementOf(old)) ? builder.convert(now, type) : now;
}

} // namespace tilec::graph
