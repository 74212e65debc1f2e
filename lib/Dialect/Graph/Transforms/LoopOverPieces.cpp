#include "Separable.h"

#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Ops/Definition.h"

using namespace mlir;

namespace tilec::graph {
namespace {

/// Each level cuts another axis, or cuts one again, so more than this is going nowhere.
constexpr int mostLevels = 6;

bool isWeight(Value value) { return termOf(value).base.getDefiningOp<ConstantOp>(); }

int64_t storedBytesOf(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (isEmpty(operand.get()) || isWeight(operand.get()))
    return 0;
  IndexMap view = termOf(operand.get()).view;
  if (isTask(op))
    view = storedView(taskOf(op), operand.getOperandNumber(), view);
  return bytesOf({elementOf(operand.get()), view.shape()});
}

/// The layers' caches, laid end to end for a repeat to step through, are no value of their own.
bool isOnlySliced(Operation *op) {
  return isa<ConcatOp>(op) && op->hasOneUse() && isa<SliceOp>(*op->user_begin()) &&
         op->getNumOperands() > 1;
}

/// The items of a piece. A divisor saves writing the ops again for a rest.
int64_t pieceSizeFor(const Separable &region, int64_t bytes, int64_t pieceBytes) {
  int64_t pieces = std::clamp<int64_t>(ceilDiv(bytes, pieceBytes), 2, region.items);
  int64_t size = region.items / pieces;
  Shape divisors = divisorsOf(region.items);
  int64_t even = *std::prev(llvm::upper_bound(divisors, size));
  // Long pieces that end inside a panel would later be moved in very short runs. A second copy of
  // attention costs more than that.
  constexpr int64_t panel = 16, longPiece = 1024;
  if (size > longPiece && even % panel && region.allowsRest() && !region.hasDiagonal())
    return size / panel * panel;
  return 3 * even >= 2 * size || !region.allowsRest() ? even : size;
}

class Looper {
public:
  explicit Looper(int64_t pieceBytes, bool streams = false)
      : pieceBytes(pieceBytes), streams(streams) {}

  void run(Block &block, int level) {
    // The ops that are yet to be looked at, each with the loops that have been made for it.
    DenseMap<Operation *, int> waiting;
    for (Operation &op : block)
      if (!isa<ViewOp>(op))
        waiting[&op] = level;
    while (true) {
      auto ops = llvm::reverse(block);
      auto root = llvm::find_if(ops, [&](Operation &op) { return waiting.contains(&op); });
      if (root == ops.end())
        return;
      int own = waiting[&*root];
      waiting.erase(&*root);
      // A map that is not quite too large is still better off in the loop that feeds it.
      if (own == mostLevels || largestValueOf(&*root) <= pieceBytes / (isa<MapOp>(*root) ? 4 : 1))
        continue;
      std::optional<Separable> region = bestRegion(&*root, /*grows=*/true);
      auto isLarge = [&](Operation *op) { return largestValueOf(op) > pieceBytes; };
      if (region && llvm::none_of(region->members, isLarge))
        continue;
      if (!region) {
        if (auto repeat = dyn_cast<RepeatOp>(*root))
          run(*repeat.getBody(), own);
        continue;
      }
      DenseSet<Operation *> before(llvm::from_range, llvm::make_pointer_range(block));
      for (Operation *op : region->members) {
        before.erase(op);
        waiting.erase(op);
      }
      wrap(*region);
      // A piece may still be too large, and so may a rest. What only joins them is left alone.
      for (Operation &op : block)
        if (auto loop = dyn_cast<RepeatOp>(op); loop && !before.contains(&op))
          run(*loop.getBody(), own + 1);
        else if (!before.contains(&op) && isTask(&op))
          waiting[&op] = own + 1;
    }
  }

  void wrap(const Separable &region) const {
    // The rows of a norm reach a product in short runs, whose tables are almost as large again.
    constexpr int64_t weightOfRows = 4;
    int64_t bytes = 0;
    for (Operation *op : region.members)
      bytes = std::max(bytes, largestValueOf(op) * (isa<NormOp>(op) ? weightOfRows : 1));
    region.wrapInLoop(pieceSizeFor(region, bytes, pieceBytes));
  }

  /// Of the ways to cut the root's largest tensor, the one that takes most other ops along.
  std::optional<Separable> bestRegion(Operation *root, bool grows) const {
    std::optional<Separable> best;
    auto accepts = std::bind_front(&Looper::accepts, this);
    auto consider = [&](Separable region) {
      if (!region.shrinks(root) || !accepts(region, root))
        return;
      if (grows)
        region.offerAllBefore(root, accepts);
      auto rank = [](const Separable &one) { return std::pair(one.cutBytes(), one.items); };
      if (!best || rank(region) > rank(*best))
        best.emplace(std::move(region));
    };
    Value result = *llvm::max_element(root->getResults(), [](Value a, Value b) {
      return bytesOf(typeOf(a)) < bytesOf(typeOf(b));
    });
    for (auto [axis, extent] : llvm::enumerate(shapeOf(result)))
      for (int64_t items : divisorsOf(extent))
        if (Separable region(items);
            items > 1 && region.demand(result, Cut{axis, extent / items}) && region.offer(root))
          consider(std::move(region));
    if (best || !isa<ReduceOp, ContractOp>(root))
      return best;
    Shape shape = shapeOf(root->getOperand(0));
    int64_t inner = isa<ReduceOp>(root) ? shape.front() : shape.back();
    // The partial results must be fewer than the terms.
    for (int64_t items : divisorsOf(inner))
      if (Separable region(items);
          items > 1 && (items < inner || largestValueOf(root) / inner * 4 < pieceBytes) &&
          region.addReduction(root))
        consider(std::move(region));
    return best;
  }

private:
  bool accepts(const Separable &region, Operation *member) const {
    // Each piece would have all the layers' weights sent again.
    if (auto repeat = dyn_cast<RepeatOp>(member); repeat && streams && layerBytesOf(repeat))
      return false;
    // A weight that a loop slices cannot be streamed, so it must be small.
    return llvm::none_of(region.leaves(), [&](const std::pair<Value, Cut> &leaf) {
      return isWeight(leaf.first) && bytesOf(typeOf(leaf.first)) > pieceBytes / 2;
    });
  }

  int64_t pieceBytes;
  bool streams;
};

} // namespace

int64_t largestValueOf(Operation *op) {
  int64_t largest = 0;
  op->walk([&](Operation *inner) {
    if (!(isTask(inner) || isa<ConcatOp>(inner)) || isOnlySliced(inner))
      return;
    for (Value result : inner->getResults())
      largest = std::max(largest, bytesOf(typeOf(result)));
    for (OpOperand &operand : inner->getOpOperands())
      largest = std::max(largest, storedBytesOf(operand));
  });
  return largest;
}

bool Separable::shrinks(Operation *member) const {
  int64_t largest = largestValueOf(member);
  return isa<RepeatOp>(member) ||
         llvm::any_of(
             member->getResults(),
             [&](Value result) { return cutOf(result) && bytesOf(typeOf(result)) == largest; }) ||
         llvm::any_of(member->getOpOperands(), [&](OpOperand &operand) {
           return operandCuts.at(member)[operand.getOperandNumber()] &&
                  storedBytesOf(operand) == largest;
         });
}

void copyInPieces(OpOperand &operand, const Shape &shape, int64_t pieceBytes) {
  Operation *user = operand.getOwner();
  OpBuilder ops(isa<SliceOp>(user) ? user->getParentOp() : user);
  Builder builder(ops, user->getLoc());
  Value copy = builder.store(builder.reshape(operand.get(), shape));
  operand.set(builder.reshape(copy, shapeOf(operand.get())));
  Looper looper(pieceBytes);
  if (bytesOf(typeOf(copy)) <= pieceBytes)
    return;
  if (std::optional<Separable> region = looper.bestRegion(copy.getDefiningOp(), /*grows=*/false))
    looper.wrap(*region);
}

void loopOverPieces(func::FuncOp function, int64_t pieceBytes, bool streams) {
  if (pieceBytes < 1 || touchesHost(function))
    return;
  partProducts(function, pieceBytes);
  Looper(pieceBytes, streams).run(function.front(), 0);
  tidy(function);
  storeHardViews(function);
}

} // namespace tilec::graph
