#ifndef TILEC_DIALECT_GRAPH_INTERPRETER_H
#define TILEC_DIALECT_GRAPH_INTERPRETER_H

#include "tilec/Dialect/Graph/IR/GraphOps.h"
#include "tilec/Formats/WeightStore.h"
#include "tilec/Ops/Evaluate.h"

namespace tilec::graph {

/// Computes graph values on the host, exactly in each declared type. It serves shape folding,
/// constant expressions, calibration and `--verify`. A tensor is freed after its last use.
struct Interpreter {
  /// Null if there are none.
  const WeightStore *weights = nullptr;
  /// For the function's inputs. State has its first value.
  std::span<const Tensor> arguments = {};
  /// Called after each computing op.
  std::function<void(mlir::Operation *, std::span<const TensorView> operands,
                     std::span<const Tensor> results)>
      observe = {};

  /// Runs only the ops that `values` need. Throws if one varies with a repeat around it.
  std::vector<Tensor> run(mlir::ValueRange values) const;
};

/// The value, if it is plainly a constant and needs no weights.
std::optional<Tensor> tryToEvaluate(mlir::Value value);

/// The ops that compute `values`, operands before their users. With `within`, only those of a
/// block.
std::vector<mlir::Operation *> opsNeededFor(mlir::ValueRange values, mlir::Block *within = nullptr);

} // namespace tilec::graph

#endif // TILEC_DIALECT_GRAPH_INTERPRETER_H
