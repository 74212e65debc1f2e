#ifndef TILEC_LIB_CONVERSION_MIDTOTILE_BUFFERISATION_H
#define TILEC_LIB_CONVERSION_MIDTOTILE_BUFFERISATION_H

#include "tilec/Dialect/Graph/State.h"
#include "tilec/Dialect/Tile/IR/TileOps.h"
#include "tilec/Planner/Coalesce.h"

namespace tilec {

/// Where a value is.
struct Place {
  /// Numbers a buffer of this function.
  size_t buffer = 0;
  /// How the address moves with each repeat around it, outermost first.
  Shape advance = {};

  bool operator==(const Place &) const = default;
};

/// Decides which values of a mid function share memory. It adds `mid.copy` ops, and moves stores to
/// the end. An op then copies exactly where its source and its destination have different places.
class Bufferisation {
public:
  Bufferisation(mlir::func::FuncOp function, const Target &target);

  Place placeOf(mlir::Value value) const;
  /// The place that a store writes.
  Place placeOf(mid::StoreOp store) const;
  /// This iteration's row of a stack, inside `repeat`.
  Place rowOf(mlir::Value stack, mid::RepeatOp repeat) const;

  struct Buffer {
    int64_t bytes = 0;
    std::map<int64_t, int64_t> rowBytes = {};
  };
  /// By `Place::buffer`.
  std::vector<Buffer> buffers;

private:
  /// A value is a tensor, or shows one.
  struct Shown {
    size_t tensor;
    /// How many of the loops around it give it new contents in each iteration.
    size_t depth;
    /// Null, or the value whose bytes it shows.
    mlir::Value source = {};
  };
  struct OpenLoop {
    int64_t number;
    /// The tensors that must outlast it.
    std::vector<size_t> invariants = {};
  };
  struct Wish {
    /// Lower ones go first.
    int64_t rank;
    std::pair<size_t, size_t> tensors;
  };

  size_t add(const Layout &layout, int64_t first);
  size_t define(mlir::Value value, int64_t first);
  void use(mlir::Value value, int64_t last);
  void copy(mlir::Value source, size_t destination);
  void follow(mlir::Block &block);
  void follow(mid::RedistributeOp op);
  void follow(mid::ComputeOp op);
  void follow(mid::SliceOp op);
  void follow(mid::RepeatOp op);
  void followState(mlir::func::FuncOp function);
  Place placeOf(size_t tensor) const;

  const Target &target;
  coalescing::Problem problem;
  std::vector<Wish> wishes;
  /// An op reads at this moment, and writes at the next.
  int64_t now = 0, loopCount = 0;
  std::vector<OpenLoop> loops;
  llvm::DenseMap<mlir::Value, Shown> shown;
  llvm::DenseMap<mlir::Operation *, size_t> stored;
  std::map<Layout, int64_t> grids;
  std::vector<size_t> firsts;
};

/// The number of repeats around an op.
size_t depthOf(mlir::Operation *op);

} // namespace tilec

#endif // TILEC_LIB_CONVERSION_MIDTOTILE_BUFFERISATION_H
