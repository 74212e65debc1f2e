#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Transforms.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace tilec::graph {

int64_t layerBytesOf(RepeatOp repeat) {
  int64_t bytes = 0;
  for (auto constant : repeat.getOps<ConstantOp>())
    bytes += constant.getLayers().size() > 1 ? bytesOf(typeOf(constant)) : 0;
  return bytes;
}

RepeatOp layersOf(func::FuncOp function) {
  RepeatOp heaviest;
  int64_t most = 0;
  for (auto repeat : function.getOps<RepeatOp>())
    if (int64_t bytes = layerBytesOf(repeat) * int64_t(repeat.getCount());
        bytes > most && repeat.getNumResults() == repeat.getNumOperands() &&
        repeat.getOps<SliceOp>().empty()) {
      heaviest = repeat;
      most = bytes;
    }
  return heaviest;
}

/// Runs `count` of the layers, from `first` on, and returns what they leave.
static Values copyLayers(RepeatOp layers, int64_t first, int64_t count, const Values &initial) {
  OpBuilder ops(layers);
  Builder builder(ops, layers.getLoc());
  auto copyBody = [&](const Values &carried) {
    IRMapping copies;
    copies.map(layers.getBody()->getArguments(), carried);
    for (Operation &op : layers.getBody()->without_terminator()) {
      Operation *copy = ops.clone(op, copies);
      if (auto constant = dyn_cast<ConstantOp>(copy); constant && constant.getLayers().size() > 1)
        constant.setLayersAttr(
            ops.getArrayAttr(constant.getLayers().getValue().slice(first, count)));
      if (first)
        markAsRest(copy);
    }
    return llvm::map_to_vector(layers.getBody()->back().getOperands(),
                               [&](Value next) { return copies.lookupOrDefault(next); });
  };
  return count == 1 ? Values(copyBody(initial))
                    : Values(builder.repeat(count, initial, copyBody).getResults());
}

void splitLayers(func::FuncOp function, int64_t first) {
  RepeatOp layers = layersOf(function);
  if (!layers || first < 1 || first >= int64_t(layers.getCount()))
    return;
  Values between = copyLayers(layers, 0, first, layers.getInputs());
  layers.replaceAllUsesWith(copyLayers(layers, first, int64_t(layers.getCount()) - first, between));
  layers.erase();
  tidy(function);
  storeHardViews(function);
}

} // namespace tilec::graph
