#ifndef TILEC_DIALECT_GRAPH_INTERPRETER_H
#define TILEC_DIALECT_GRAPH_INTERPRETER_H

#include "tilec/Dialect/Graph/IR/GraphOps.h"
#include "tilec/Evaluator/Evaluate.h"
#include "tilec/Formats/WeightStore.h"

namespace tilec::graph {

/// Computes graph values on the host, exactly in each declared type. It serves shape folding,
/// constant expressions, calibration and `--verify`. A tensor is freed after its last use.
struct Interpreter {
  /// Null if there are none.
  const WeightStore *weights = nullptr;
  /// For the function's arguments.
  std::span<const Tensor> arguments = {};
  /// Called after each computing op.
  std::function<void(mlir::Operation *, std::span<const TensorView> operands,
                     std::span<const Tensor> results)>
      observe = {};

  /// Runs only the ops that `values` need, none of which may be a repeat.
  std::vector<Tensor> run(mlir::ValueRange values) const;
};

/// The ops that compute `values`, operands before their users.
std::vector<mlir::Operation *> opsNeededFor(mlir::ValueRange values);

} // namespace tilec::graph

#endif // TILEC_DIALECT_GRAPH_INTERPRETER_H
