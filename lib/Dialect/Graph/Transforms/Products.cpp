#include "tilec/Dialect/Graph/Expression.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tilec::graph {

namespace {

using Id = Expression::Id;
using enum Opcode;

bool hasWeights(ContractOp product) {
  return product && shapeOf(product.getResult(0)).size() == 2 && looksConstant(product.getInputs()[1]) &&
         !looksConstant(product.getInputs()[0]);
}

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
  auto isColumnConstant = [&](Id operand) { return !e.varies(operand, 0) && e.looksConstant(operand); };
  auto [rest, constant, none] = top.args;
  if ((top.opcode == Add || top.opcode == Mul) && isColumnConstant(rest))
    std::swap(rest, constant);
  std::optional<Affine> affine = isColumnConstant(constant) ? matchAffine(e, rest) : std::nullopt;
  if (!affine || ++affine->steps > 8)
    return std::nullopt;

  auto orElse = [&](Id known, double value) { return known < 0 ? e.number(top.type, value) : known; };
  if (top.opcode == Mul || top.opcode == Div)
    affine->scale = e.apply(top.opcode, orElse(affine->scale, 1), constant);
  if (affine->shift >= 0 || top.opcode == Add || top.opcode == Sub)
    affine->shift = affine->shift < 0 && top.opcode == Add ? constant : e.apply(top.opcode, orElse(affine->shift, 0), constant);
  return affine;
}

/// The map that alone uses each value, if they all run one program, and read otherwise only
/// constants that are the same in every row.
SmallVector<MapOp> commonEpilogue(ArrayRef<Value> values) {
  SmallVector<MapOp> maps;
  for (Value value : values) {
    auto map = value.hasOneUse() ? dyn_cast<MapOp>(*value.user_begin()) : nullptr;
    if (!map || map.getNumResults() != 1 || map.getInputs()[0] != value ||
        (!maps.empty() && map.getProgram() != maps[0].getProgram()))
      return {};
    for (Value other : map.getInputs().drop_front())
      if (!looksConstant(other) || !termOf(other).view.isBroadcast(0))
        return {};
    maps.push_back(map);
  }
  return maps;
}

void join(ArrayRef<ContractOp> products) {
  Values members, weights;
  for (ContractOp product : products) {
    members.push_back(product.getResult(0));
    weights.push_back(product.getInputs()[1]);
  }
  OpBuilder ops(products[0]);
  Builder builder(ops, products[0]->getLoc());
  Value joined = builder.contract(products[0]->getOperand(0), builder.concat(weights, 0), elementOf(members[0]));
  for (SmallVector<MapOp> maps; !(maps = commonEpilogue(members)).empty();) {
    Values operands = {joined};
    for (size_t i = 1; i < maps[0].getInputs().size(); ++i) {
      Values rows = llvm::map_to_vector(maps, [&](MapOp map) { return builder.sliceAlong(map.getInputs()[i], 0, 0, 1); });
      operands.push_back(builder.broadcast(builder.concat(rows, 1), shapeOf(joined)));
    }
    joined = builder.map(maps[0].getProgram().getValue(), operands, shapeOf(joined))[0];
    members = llvm::map_to_vector(maps, [](MapOp map) -> Value { return map.getResult(0); });
  }
  int64_t first = 0;
  for (Value member : members) {
    member.replaceAllUsesWith(builder.sliceAlong(joined, 1, first, shapeOf(member)[1]));
    first += shapeOf(member)[1];
  }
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
    if (!affine || elementOf(affine->product.getInputs()[1]) != ScalarType::F32 || (affine->scale < 0 && affine->steps < 2))
      return {};

    Value product = affine->product.getResult(0), weights = affine->product.getInputs()[1];
    if (affine->scale >= 0) {
      Value scale = builder.select(e.materialize(builder, affine->scale), shapeOf(weights), {1, -1});
      llvm::SaveAndRestore location(builder.location, affine->product.getLoc());
      product = builder.contract(affine->product.getInputs()[0], builder.apply(Mul, weights, scale), ScalarType::F32);
    }
    return {affine->shift < 0 ? product : builder.apply(Add, product, e.materialize(builder, affine->shift))};
  });
  tidy(function);
}

void joinProducts(func::FuncOp function) {
  // With the constants first, any of them may be used where the first product stands.
  Block &body = function.front();
  DenseSet<Operation *> constants = constantOpsOf(function);
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(llvm::reverse(body))))
    if (constants.contains(op))
      op->moveBefore(&body.front());

  llvm::MapVector<std::pair<Value, Type>, SmallVector<ContractOp>> byInput;
  for (ContractOp product : body.getOps<ContractOp>())
    if (hasWeights(product))
      byInput[{product.getInputs()[0], getElementTypeOrSelf(product.getResult(0))}].push_back(product);
  for (auto &[input, products] : byInput)
    if (products.size() > 1)
      join(products);
  tidy(function);
}

void splitLargeProducts(func::FuncOp function) {
  Target target = targetOf(function->getParentOfType<ModuleOp>());
  int64_t memory = target.totalTiles() * (target.memoryLimit - target.memoryBase);
  rewrite(function, [&](Operation *op, Builder &builder) -> Values {
    auto map = dyn_cast<MapOp>(op);
    auto product = map && !map.getInputs().empty() ? map.getInputs()[0].getDefiningOp<ContractOp>() : nullptr;
    if (!hasWeights(product) || !product->hasOneUse() || map.getNumResults() != 1)
      return {};
    auto [type, shape] = typeOf(product.getResult(0));
    int64_t bytes = tilec::product(shape) * sizeOf(type);
    if (bytes < memory / 3 || bytes > 2 * memory || sizeOf(elementOf(map.getResult(0))) >= sizeOf(type))
      return {};

    Values pieces;
    int64_t width = roundUp(ceilDiv(shape[1], ceilDiv(bytes, memory / 6)), 16);
    for (int64_t first = 0; first < shape[1]; first += width) {
      int64_t count = std::min(width, shape[1] - first);
      Values factors = product.getInputs(), operands;
      factors[1] = builder.sliceAlong(factors[1], 0, first, count);
      for (Value operand : map.getInputs())
        operands.push_back(builder.sliceAlong(operand, 1, first, count));
      operands[0] = builder.task({.kind = TaskKind::Contract, .results = {typeOf(operands[0])}}, factors)[0];
      pieces.push_back(builder.map(map.getProgram().getValue(), operands, {shape[0], count})[0]);
    }
    return {builder.concat(pieces, 1)};
  });
}

} // namespace tilec::graph
