#ifndef TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_SEPARABLE_H
#define TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_SEPARABLE_H

#include "mlir/IR/IRMapping.h"
#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Layout/Cut.h"

namespace tilec::graph {

/// Ops of one block that treat the items of a cut independently, so that they can run on a few
/// items at a time. It grows backwards: an op joins once its users have said how they cut its
/// results.
class Separable {
public:
  explicit Separable(int64_t items) : items(items) {}

  /// Whether the ops, with their newest member, would still be worth a loop.
  using Judge = llvm::function_ref<bool(const Separable &, mlir::Operation *)>;

  /// Asks for a value, in items or else whole. False if its view mixes items.
  bool demand(Value value, std::optional<Cut> cut);
  /// Adds the op, if it can give its results as they are asked for. Otherwise it stays outside, and
  /// its operands are needed whole.
  bool offer(mlir::Operation *op, Judge accepts = nullptr);
  /// The same for each op before this one, last first.
  void offerAllBefore(mlir::Operation *op, Judge accepts = nullptr);
  /// Adds an op that sums over the items. Each piece then gives a partial result.
  bool addReduction(mlir::Operation *op);

  /// What the members read in items, and do not compute.
  llvm::SmallVector<std::pair<Value, Cut>> leaves() const;
  std::optional<Cut> cutOf(Value base) const;
  bool isNeededWhole(Value base) const { return whole.contains(base); }
  /// Of all the values that are cut.
  int64_t cutBytes() const;
  /// Whether a member's largest tensor is cut.
  bool shrinks(mlir::Operation *member) const;
  /// Whether a member is causal attention, cut along its queries.
  bool hasDiagonal() const { return !diagonals.empty(); }
  /// Whether the pieces may differ in size: each result is then joined end to end.
  bool allowsRest() const;

  /// Which items a copy of the members works on.
  struct Piece {
    int64_t first = 0, count = 1;
    /// What each repeat around the copy adds to `first`.
    Shape advance = {};
    /// Those items of a leaf.
    llvm::function_ref<Value(Value, Cut)> read;
  };
  /// Copies the members for one piece, and returns what has become of their values.
  mlir::IRMapping copy(Builder &builder, const Piece &piece) const;
  /// The piece's part of a value that was asked for, once the members are copied.
  Value copyOf(Builder &builder, Value value, std::optional<Cut> cut, const Piece &piece,
               const mlir::IRMapping &copies) const;
  /// Replaces the members by a loop over pieces of `count` items, and by a copy for any rest.
  void wrapInLoop(int64_t count) const;

  const int64_t items;
  /// Last first.
  llvm::SmallVector<mlir::Operation *> members;

private:
  using Cuts = llvm::SmallVector<std::optional<Cut>>;

  bool demandOperands(mlir::Operation *op, const Cuts &wanted);
  bool follow(mlir::Operation *op);
  bool followTask(mlir::Operation *op, Cut cut);
  bool followRepeat(RepeatOp repeat);
  bool followBody(RepeatOp repeat);
  void needOperandsWhole(mlir::Operation *op);
  void copyOp(Builder &builder, mlir::Operation *op, const Piece &piece,
              mlir::IRMapping &copies) const;
  Value join(Builder &builder, Value old, Value stack, Value rest, int64_t count) const;

  /// By the values under all views.
  llvm::MapVector<Value, Cut> cuts;
  llvm::DenseSet<Value> whole;
  /// For the members and the ops in them, unless they work on whole values.
  llvm::DenseMap<mlir::Operation *, Cuts> operandCuts;
  llvm::DenseMap<mlir::Operation *, int64_t> diagonals;
  mlir::Operation *reduction = nullptr;
};

/// Whether a value is a constant whose items are all alike, as where a learned query is repeated
/// for each item of a batch.
bool repeatsItems(Value base, Cut cut, int64_t items);
/// `count` items of a value, from `first` on.
Value sliceItems(Builder &builder, Value base, Cut cut, int64_t items, int64_t first,
                 int64_t count);

/// Makes two of each large product of which one op alone reads a range of the columns.
void partProducts(mlir::func::FuncOp function, int64_t pieceBytes);

/// The bytes of the largest tensor that an op reads or writes, weights aside, in its body too.
int64_t largestValueOf(mlir::Operation *op);

/// Stores an operand in memory of its own, by a loop if it has more than `pieceBytes`.
/// The loop runs along an axis of `shape`, which has as many elements.
void copyInPieces(mlir::OpOperand &operand, const Shape &shape, int64_t pieceBytes);

} // namespace tilec::graph

#endif // TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_SEPARABLE_H
