#include "tilec/Dialect/Graph/Expression.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tilec::graph {

namespace {

using Id = Expression::Id;
using enum Opcode;

/// product × scale + shift, where both are constant and the same in every row. -1 stands for none.
struct Affine {
  ContractOp product;
  Id scale = -1, shift = -1;
  int steps = 0;
};

std::optional<Affine> matchAffine(Expression &e, Id id) {
  if (const Term *term = e.termAt(id)) {
    if (!term->view.isIdentity(shapeOf(term->base)) || !term->base.hasOneUse())
      return std::nullopt;
    if (auto product = term->base.getDefiningOp<ContractOp>())
      return hasWeights(product) ? std::optional(Affine{product}) : std::nullopt;
  }
  Instruction top = e[e.open(id)];
  if (!llvm::is_contained({Add, Sub, Mul, Div}, top.opcode))
    return std::nullopt;
  auto isColumnConstant = [&](Id operand) {
    return !e.varies(operand, 0) && e.looksConstant(operand);
  };
  auto [rest, constant, none] = top.args;
  if ((top.opcode == Add || top.opcode == Mul) && isColumnConstant(rest))
    std::swap(rest, constant);
  std::optional<Affine> affine = isColumnConstant(constant) ? matchAffine(e, rest) : std::nullopt;
  if (!affine || ++affine->steps > 8)
    return std::nullopt;

  auto orElse = [&](Id known, double value) {
    return known < 0 ? e.number(top.type, value) : known;
  };
  if (top.opcode == Mul || top.opcode == Div)
    affine->scale = e.apply(top.opcode, orElse(affine->scale, 1), constant);
  if (affine->shift >= 0 || top.opcode == Add || top.opcode == Sub)
    affine->shift = affine->shift < 0 && top.opcode == Add
                        ? constant
                        : e.apply(top.opcode, orElse(affine->shift, 0), constant);
  return affine;
}

} // namespace

void foldScales(func::FuncOp function) {
  rewrite(function, [](Operation *op, Builder &builder) -> Values {
    auto map = dyn_cast<MapOp>(op);
    // Weights in f16 might overflow or vanish once scaled.
    if (!map || map.getNumResults() != 1 || shapeOf(map.getResult(0)).size() != 2 ||
        elementOf(map.getResult(0)) != ScalarType::F32 || map.getInputs().empty())
      return {};
    OpenMap e(map);
    std::optional<Affine> affine = matchAffine(e, e.results[0]);
    if (!affine || elementOf(affine->product.getInputs()[1]) != ScalarType::F32 ||
        (affine->scale < 0 && affine->steps < 2))
      return {};

    Value product = affine->product.getResult(0), weights = affine->product.getInputs()[1];
    if (affine->scale >= 0) {
      Value scale =
          builder.select(e.materialize(builder, affine->scale), shapeOf(weights), {1, -1});
      llvm::SaveAndRestore location(builder.location, affine->product.getLoc());
      product = builder.contract(affine->product.getInputs()[0], builder.apply(Mul, weights, scale),
                                 ScalarType::F32);
    }
    return {affine->shift < 0 ? product
                              : builder.apply(Add, product, e.materialize(builder, affine->shift))};
  });
  tidy(function);
}

} // namespace tilec::graph
