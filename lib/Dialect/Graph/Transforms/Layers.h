#ifndef TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_LAYERS_H
#define TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_LAYERS_H

#include "tilec/Dialect/Graph/Builder.h"

namespace tilec::graph {

/// Whether a value is a constant that is the same wherever it is read.
bool isPlainConstant(Value value);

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

  struct Read {
    Term term;
    /// The element of its base at which it starts.
    int64_t first;
  };
  /// Result `result` of the op at `offset` in a layer.
  struct Produced {
    size_t offset, result;
  };
  /// `count` layers of `period` ops each, from ops[start].
  struct Run {
    size_t start = 0, period = 0, count = 0;
    std::vector<Carried> carried;
    /// What ops after the run need of each layer.
    std::vector<Produced> stacked;
    /// The operands, as (offset, number), for which each layer has its own value from outside.
    std::set<std::pair<size_t, size_t>> sliced;

    size_t end() const { return start + period * count; }
  };

  explicit LayerFinder(std::vector<mlir::Operation *> ops);

  /// Disjoint runs, in the order of the program.
  std::vector<Run> find();

  const std::vector<mlir::Operation *> ops;
  /// The operands of each op, as they were before any run was outlined.
  std::vector<std::vector<Read>> operands;

private:
  /// Fills in what the run carries. False if its data does not flow alike in every layer.
  bool followData(Run &run) const;
  bool followOperand(Run &run, size_t offset, size_t operand) const;
  bool findStacked(Run &run) const;
  /// What a run copies or holds that its layers alone would not.
  int64_t elementsHeldBy(const Run &run) const;
  /// The best run of this period within ops [begin, end).
  std::optional<Run> bestRunIn(size_t begin, size_t end, size_t period) const;
  /// The position of a value's op, or -1 for an argument or a constant.
  int64_t positionOf(Value value) const;

  /// Equal for ops that differ only in their names, and in which values they read from where on.
  std::vector<size_t> shapes;
  llvm::DenseMap<mlir::Operation *, size_t> positions;
  /// For each op and result, the position of its last user.
  std::vector<llvm::SmallVector<size_t, 2>> lastUses;
};

} // namespace tilec::graph

#endif // TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_LAYERS_H
