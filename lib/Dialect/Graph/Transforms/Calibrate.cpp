#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Evaluator/Compare.h"
#include "tilec/Support/Log.h"

using namespace mlir;

namespace tilec::graph {

static constexpr StringLiteral magnitudesAttr = "tilec.magnitudes";

void observeMagnitudes(func::FuncOp function, const WeightStore *weights,
                       std::span<const Tensor> sample, Magnitudes &magnitudes) {
  Progress progress("calibrating", int64_t(llvm::range_size(function.getOps<ContractOp>())));
  auto observe = [&](Operation *op, std::span<const TensorView> operands, std::span<const Tensor>) {
    if (!isa<ContractOp>(op))
      return;
    auto [entry, isNew] = magnitudes.try_emplace(nameOf(op));
    // Weights are the same for every sample, though not in every iteration.
    bool knowsWeights = !isNew && op->getParentOp() == function && looksConstant(op->getOperand(1));
    for (size_t side = 0; side < (knowsWeights ? 1 : 2); ++side) {
      const TensorView &factor = operands[side];
      bool seesAll = product(factor.map.shape()) >= factor.source.elements();
      entry->second[side] = std::max(
          entry->second[side], largestMagnitude(seesAll ? factor.source : materialize(factor)));
    }
    progress.advance(op->getParentOp() == function);
  };
  Interpreter{weights, sample, observe}.run(function.front().back().getOperands());
}

void attachMagnitudes(func::FuncOp function, const Magnitudes &magnitudes) {
  function.walk([&](ContractOp product) {
    if (auto known = magnitudes.find(nameOf(product.getOperation()));
        known != magnitudes.end() && !known->first().empty())
      product->setAttr(magnitudesAttr, DenseF64ArrayAttr::get(product.getContext(), known->second));
  });
}

std::array<double, 2> magnitudesOf(Operation *product) {
  auto known = product->getAttrOfType<DenseF64ArrayAttr>(magnitudesAttr);
  return known && known.size() == 2 ? std::array{known[0], known[1]} : std::array{1.0, 1.0};
}

} // namespace tilec::graph
