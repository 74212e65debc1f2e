#ifndef TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_LAYERS_H
#define TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_LAYERS_H

#include "tilec/Dialect/Graph/Builder.h"

namespace tilec::graph {

/// Finds runs of identical layers among a function's computing ops.
class LayerFinder {
public:
  /// A value that each iteration takes from the one before.
  struct Carried {
    /// Which result of which op of the layer.
    size_t offset, result;
    /// What the first iteration reads in its place.
    Value initial;
  };

  /// `count` layers of `period` ops each, from ops[start].
  struct Run {
    size_t start = 0, period = 0, count = 0;
    std::vector<Carried> carried;

    size_t end() const { return start + period * count; }
  };

  explicit LayerFinder(std::vector<mlir::Operation *> ops);

  /// Disjoint runs, in the order of the program.
  std::vector<Run> find();

  const std::vector<mlir::Operation *> ops;

private:
  /// Fills in what the run carries. False if its data does not flow alike in every layer.
  bool followData(Run &run) const;
  bool followOperand(Run &run, size_t offset, size_t operand) const;
  /// The best run of this period within ops [begin, end).
  std::optional<Run> bestRunIn(size_t begin, size_t end, size_t period) const;
  /// The position of a value's op, or -1 for an argument or a constant.
  int64_t positionOf(Value value) const;

  /// Equal for ops that differ only in their names and in whose values they read.
  std::vector<size_t> shapes;
  std::vector<Values> bases;
  llvm::DenseMap<mlir::Operation *, size_t> positions;
  /// For each op and result, the position of its last user.
  std::vector<llvm::SmallVector<size_t, 2>> lastUses;
};

} // namespace tilec::graph

#endif // TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_LAYERS_H
