#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Transforms.h"

#include <numeric>

using namespace mlir;

namespace tilec::graph {

/// How many heads in a row read the same elements.
static int64_t sharersOf(Value operand) {
  IndexMap view = termOf(operand).view;
  if (view.digits[0].empty())
    return 1;
  size_t last = view.digits[0].size() - 1;
  bool repeats = llvm::none_of(view.source, [&](const Linear &e) { return e.steps[last]; }) &&
                 llvm::none_of(view.guards, [&](const Guard &g) { return g.value.steps[last]; });
  return repeats ? view.digits[0].back() : 1;
}

void groupHeads(func::FuncOp function) {
  rewrite(function, [](Operation *op, Builder &builder) -> Values {
    if (!isa<AttentionOp>(op) || shapeOf(op->getResult(0)).size() != 3 ||
        llvm::any_of(op->getOperands(), isEmpty))
      return {};
    // A plan that cuts the heads as one axis was made for the op as it is.
    Pin pin = planEntryOf(op).pin;
    int64_t group = std::gcd(sharersOf(op->getOperand(1)), sharersOf(op->getOperand(2)));
    if (group == 1 ||
        (pin != Pin{} && !pin.grid.contains("group") && !pin.blocks.contains("group")))
      return {};

    Values operands;
    for (auto [number, operand] : llvm::enumerate(op->getOperands())) {
      Shape shape = shapeOf(operand), split = {shape[0] / group, group, shape[1], shape[2]};
      Value heads = builder.reshape(operand, split);
      operands.push_back(number == 1 || number == 2 ? builder.group(heads, {{0}, {2}, {3}})
                                                    : builder.group(heads, {{1}, {0}, {2}, {3}}));
    }
    Shape shape = shapeOf(operands[0]);
    shape.back() = shapeOf(operands[2]).back();
    Operation *grouped = builder.ops.clone(*op);
    grouped->setOperands(operands);
    Value result = grouped->getResult(0);
    result.setType(cast<RankedTensorType>(result.getType()).clone(shape));
    return {builder.group(result, {{1, 0}, {2}, {3}})};
  });
}

} // namespace tilec::graph
