#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

void splitLargeProducts(func::FuncOp function) {
  Target target = targetOf(function->getParentOfType<ModuleOp>());
  int64_t memory = target.totalTiles() * (target.memoryLimit - target.memoryBase);
  rewrite(function, [&](Operation *op, Builder &builder) -> Values {
    auto map = dyn_cast<MapOp>(op);
    auto product =
        map && !map.getInputs().empty() ? map.getInputs()[0].getDefiningOp<ContractOp>() : nullptr;
    if (!hasWeights(product) || !product->hasOneUse() || map.getNumResults() != 1)
      return {};
    auto [type, shape] = typeOf(product.getResult(0));
    int64_t bytes = tilec::product(shape) * sizeOf(type);
    if (bytes < memory / 3 || bytes > 2 * memory ||
        sizeOf(elementOf(map.getResult(0))) >= sizeOf(type))
      return {};

    Values pieces;
    int64_t width = roundUp(ceilDiv(shape[1], ceilDiv(bytes, memory / 6)), 16);
    for (int64_t first = 0; first < shape[1]; first += width) {
      int64_t count = std::min(width, shape[1] - first);
      Values factors = product.getInputs(), operands;
      factors[1] = builder.sliceAlong(factors[1], 0, first, count);
      for (Value operand : map.getInputs())
        operands.push_back(builder.sliceAlong(operand, 1, first, count));
      operands[0] =
          builder.task({.kind = TaskKind::Contract, .results = {typeOf(operands[0])}}, factors)[0];
      pieces.push_back(builder.map(map.getProgram().getValue(), operands, {shape[0], count})[0]);
    }
    return {builder.concat(pieces, 1)};
  });
}

} // namespace tilec::graph
