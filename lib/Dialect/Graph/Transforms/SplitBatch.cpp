#include "Separable.h"

#include "tilec/Dialect/Graph/State.h"
#include "tilec/Dialect/Graph/Transforms.h"

#include <numeric>

using namespace mlir;

namespace tilec::graph {

static Cut firstAxisOf(Value value, int64_t items) { return {0, shapeOf(value)[0] / items}; }

/// The whole function, if its ports are cut along their first axes, and nothing else is.
static std::optional<Separable> separate(func::FuncOp function, int64_t items) {
  Separable all(items);
  Operation *exit = function.front().getTerminator();
  for (Value result : exit->getOperands())
    if (!all.demand(result, firstAxisOf(result, items)))
      return std::nullopt;
  all.offerAllBefore(exit);
  auto isPort = [&](const std::pair<Value, Cut> &leaf) {
    return isa<BlockArgument>(leaf.first) ? leaf.second == firstAxisOf(leaf.first, items)
                                          : repeatsItems(leaf.first, leaf.second, items);
  };
  if (all.members.empty() || all.hasDiagonal() || !llvm::all_of(all.leaves(), isPort) ||
      llvm::any_of(function.getArguments(), [&](Value input) { return all.isNeededWhole(input); }))
    return std::nullopt;
  return all;
}

int64_t batchOf(func::FuncOp function) {
  int64_t common = 0;
  for (Type type :
       llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes())) {
    auto tensor = cast<RankedTensorType>(type);
    common =
        std::gcd(common, tensor.getRank() && tensor.getNumElements() ? tensor.getDimSize(0) : 1);
  }
  if (llvm::any_of(function.getArguments(), stateRead))
    return 1;
  Shape divisors = divisorsOf(common);
  for (int64_t items : llvm::reverse(divisors))
    if (items > 1 && separate(function, items))
      return items;
  return 1;
}

/// Leaves the function with the first `count` items of its batch.
static void narrow(func::FuncOp function, int64_t items, int64_t count) {
  Separable all = separate(function, items).value();
  Block &body = function.front();
  Interface interface = interfaceOf(function);
  for (Port &port : llvm::concat<Port>(interface.inputs, interface.outputs))
    port.shape[0] = port.shape[0] / items * count;
  size_t inputs = interface.inputs.size();
  for (auto [number, port] : llvm::enumerate(interface.inputs))
    body.addArgument(cast<RankedTensorType>(body.getArgument(number).getType()).clone(port.shape),
                     body.getArgument(number).getLoc());

  OpBuilder ops(body.getTerminator());
  Builder builder(ops, function.getLoc());
  auto narrowInput = [&](Value leaf, Cut cut) -> Value {
    auto input = dyn_cast<BlockArgument>(leaf);
    return input ? body.getArgument(inputs + input.getArgNumber())
                 : sliceItems(builder, leaf, cut, items, 0, count);
  };
  Separable::Piece piece{.count = count, .read = narrowInput};
  IRMapping copies = all.copy(builder, piece);
  for (OpOperand &result : body.getTerminator()->getOpOperands())
    result.set(all.copyOf(builder, result.get(), firstAxisOf(result.get(), items), piece, copies));
  tidy(function);
  body.eraseArguments(0, inputs);
  updateType(function);
  setInterface(function, interface);
}

void splitBatch(ModuleOp module, int64_t replicas, int64_t microbatches) {
  if (std::min(replicas, microbatches) < 1)
    fail("there must be at least one replica and one microbatch");
  Deployment deployment = deploymentOf(module);
  deployment.mesh.replicas = replicas;
  deployment.batches.clear();
  for (func::FuncOp function : programsOf(module)) {
    int64_t batch = batchOf(function), share = ceilDiv(batch, replicas);
    if (batch < replicas || share % microbatches)
      fail("the model has {}, which cannot be shared among {} with {} each",
           countOf(batch, "independent item"), countOf(replicas, "replica"),
           microbatches > 1 ? fmt::format("{} microbatches", microbatches) : "one batch");
    deployment.batches.push_back(batch);
    if (replicas > 1)
      narrow(function, batch, share);
    if (microbatches > 1)
      separate(function, microbatches).value().wrapInLoop(1);
    tidy(function);
    storeHardViews(function);
  }
  if (replicas > 1)
    setDeployment(module, deployment);
}

} // namespace tilec::graph
