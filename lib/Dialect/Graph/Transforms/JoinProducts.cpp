#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include <numeric>

using namespace mlir;

namespace tilec::graph {

namespace {

/// The map that alone uses each value, if they all run one program, and read otherwise only
/// constants that are the same in every row.
SmallVector<MapOp> commonEpilogue(ArrayRef<Value> values, const DenseSet<Operation *> &constants) {
  SmallVector<MapOp> maps;
  for (Value value : values) {
    auto map = value.hasOneUse() ? dyn_cast<MapOp>(*value.user_begin()) : nullptr;
    if (!map || map->getBlock() != value.getParentBlock() || map.getNumResults() != 1 ||
        map.getInputs()[0] != value || (!maps.empty() && map.getProgram() != maps[0].getProgram()))
      return {};
    for (Value other : map.getInputs().drop_front())
      if (!constants.contains(other.getDefiningOp()) || !termOf(other).view.isBroadcast(0))
        return {};
    maps.push_back(map);
  }
  return maps;
}

/// The end of the run of maps that alone use a value, or null.
Operation *lastMapOf(Value value) {
  for (Operation *last = nullptr;; value = last->getResult(0)) {
    Operation *next = nullptr;
    for (OpOperand *use : usesThroughViews(value)) {
      Operation *user = use->getOwner();
      if (!isa<MapOp>(user) || user->getNumResults() != 1 ||
          user->getBlock() != value.getParentBlock())
        return last;
      next = next && user->isBeforeInBlock(next) ? next : user;
    }
    if (!next)
      return last;
    last = next;
  }
}

/// Results that one map combines, as a gated MLP's are, take turns in blocks of this many columns.
/// What belongs together is then computed on one chip. 0 for any others.
int64_t interleavingOf(ArrayRef<Value> results) {
  constexpr int64_t panel = 16;
  int64_t width = shapeOf(results[0])[1];
  bool areCombined = llvm::all_of(results, [&](Value result) {
    return shapeOf(result)[1] == width && lastMapOf(result) &&
           lastMapOf(result) == lastMapOf(results[0]);
  });
  return areCombined && width % panel == 0 ? std::gcd(width, 8 * panel) : 0;
}

/// The parts end to end along an axis of a matrix, or taking turns in blocks.
Value joinAlong(Builder &builder, ArrayRef<Value> parts, size_t axis, int64_t block) {
  Value whole = builder.concat(parts, axis);
  if (!block)
    return whole;
  Shape shape = shapeOf(parts[0]), split = {std::ssize(parts), shape[axis] / block, block};
  split.insert(axis ? split.begin() : split.end(), shape[1 - axis]);
  return builder.group(builder.reshape(whole, split), axis ? std::vector<Shape>{{0}, {2, 1, 3}}
                                                           : std::vector<Shape>{{1, 0, 2}, {3}});
}

void join(ArrayRef<ContractOp> products, const DenseSet<Operation *> &constants) {
  Values members, weights;
  for (ContractOp product : products) {
    members.push_back(product.getResult(0));
    weights.push_back(product.getInputs()[1]);
  }
  OpBuilder ops(products[0]);
  Builder builder(ops, products[0]->getLoc());
  int64_t block = interleavingOf(members);
  Value joined = builder.contract(products[0]->getOperand(0), joinAlong(builder, weights, 0, block),
                                  elementOf(members[0]));
  for (SmallVector<MapOp> maps; !(maps = commonEpilogue(members, constants)).empty();) {
    Values operands = {joined};
    for (size_t i = 1; i < maps[0].getInputs().size(); ++i) {
      Values rows = llvm::map_to_vector(
          maps, [&](MapOp map) { return builder.sliceAlong(map.getInputs()[i], 0, 0, 1); });
      operands.push_back(builder.broadcast(joinAlong(builder, rows, 1, block), shapeOf(joined)));
    }
    joined = builder.map(maps[0].getProgram().getValue(), operands, shapeOf(joined))[0];
    members = llvm::map_to_vector(maps, [](MapOp map) -> Value { return map.getResult(0); });
  }
  int64_t first = 0;
  for (Value member : members) {
    Shape shape = shapeOf(member);
    member.replaceAllUsesWith(
        block
            ? builder.view(joined, {{{shape[0]}, {shape[1] / block, block}},
                                    {{0, {1, 0, 0}}, {first, {0, std::ssize(members) * block, 1}}}})
            : builder.sliceAlong(joined, 1, first, shape[1]));
    first += block ? block : shape[1];
  }
}

} // namespace

void joinProducts(func::FuncOp function) {
  // With the constants first, any of them may be used where the first product stands.
  DenseSet<Operation *> constants = constantOpsOf(function);
  llvm::MapVector<std::tuple<Block *, Value, Type>, SmallVector<ContractOp>> byInput;
  function.walk([&](Block *block) {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(llvm::reverse(*block))))
      if (constants.contains(op))
        op->moveBefore(&block->front());
    for (ContractOp product : block->getOps<ContractOp>())
      if (hasWeights(product) && constants.contains(product.getInputs()[1].getDefiningOp()))
        byInput[{block, product.getInputs()[0], getElementTypeOrSelf(product.getResult(0))}]
            .push_back(product);
  });
  for (auto &[input, products] : byInput)
    if (products.size() > 1)
      join(products, constants);
  tidy(function);
}

} // namespace tilec::graph
