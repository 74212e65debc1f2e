// Attention needs all keys, and only a piece of the queries. If one product made both, the queries
// would have to exist whole.

#include "Separable.h"

#include "mlir/IR/Iterators.h"
#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {
namespace {

/// The columns [first, end) of a product, and the operands that read them.
struct Part {
  int64_t first = INT64_MAX, end = 0;
  SmallVector<OpOperand *> uses;

  void add(OpOperand *use) {
    IndexMap view = termOf(use->get()).view;
    auto [low, high] = view.source[1].range(view.extents());
    first = std::min(first, low);
    end = std::max(end, high + 1);
    uses.push_back(use);
  }
};

/// What the op that reads most of the product reads, and the rest, unless the two overlap.
std::optional<std::array<Part, 2>> partsOf(ContractOp product) {
  Value result = product.getResult(0);
  llvm::MapVector<Operation *, Part> byUser;
  for (OpOperand *use : usesThroughViews(result)) {
    Term term = termOf(use->get());
    if (term.base != result || !term.view.guards.empty())
      return std::nullopt;
    byUser[use->getOwner()].add(use);
  }
  if (byUser.size() < 2)
    return std::nullopt;
  const auto &[chief, most] = *std::ranges::max_element(
      byUser, {}, [](const auto &entry) { return entry.second.end - entry.second.first; });
  Part rest;
  for (OpOperand *use : usesThroughViews(result))
    if (use->getOwner() != chief)
      rest.add(use);
  if (most.first < rest.end && rest.first < most.end)
    return std::nullopt;
  return std::array{most, rest};
}

void computeApart(ContractOp product, const Part &part, bool isRest) {
  OpBuilder ops(product);
  Builder builder(ops, product.getLoc());
  Values factors = product.getInputs();
  // To compute a cheap input again costs less than to keep it whole between two loops.
  if (Term input = termOf(factors[0]); isa_and_present<NormOp>(input.base.getDefiningOp())) {
    Operation *again = ops.clone(*input.base.getDefiningOp());
    if (isRest)
      markAsRest(again);
    factors[0] = builder.view(again->getResult(0), input.view, input.fill);
  }
  factors[1] = builder.sliceAlong(factors[1], 0, part.first, part.end - part.first);

  Operation *copy = ops.clone(*product);
  copy->setOperands(factors);
  Value result = copy->getResult(0);
  result.setType(
      cast<RankedTensorType>(result.getType()).clone({shapeOf(result)[0], part.end - part.first}));
  if (isRest)
    markAsRest(copy);
  for (OpOperand *use : part.uses) {
    IndexMap view = termOf(use->get()).view;
    view.source[1].offset -= part.first;
    use->set(builder.view(result, view));
  }
}

} // namespace

void partProducts(func::FuncOp function, int64_t pieceBytes) {
  function.walk([&](ContractOp product) {
    if (!hasWeights(product) || bytesOf(typeOf(product.getResult(0))) <= pieceBytes)
      return;
    if (std::optional<std::array<Part, 2>> parts = partsOf(product)) {
      computeApart(product, (*parts)[1], /*isRest=*/true);
      computeApart(product, (*parts)[0], /*isRest=*/false);
    }
  });
  // Not `tidy`, which would merge the equal ops again.
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isa<ViewOp, ContractOp, NormOp>(op) && op->use_empty())
      op->erase();
  });
}

} // namespace tilec::graph
