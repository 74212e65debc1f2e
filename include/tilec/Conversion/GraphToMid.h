#ifndef TILEC_CONVERSION_GRAPHTOMID_H
#define TILEC_CONVERSION_GRAPHTOMID_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tilec/Planner/Problem.h"

namespace tilec {

/// A graph function as a problem for the planner, and the way back from a plan to IR.
struct GraphProblem {
  /// Where a value comes from: a port, or constant expressions, or neither.
  struct Source {
    int64_t port = -1;
    mlir::ArrayAttr layers = {};
  };
  /// A result port, and the view of it that a value is.
  struct Output {
    size_t port, value;
    IndexMap view;
  };

  planner::Problem problem;
  mlir::func::FuncOp function;
  /// One for each value, and one for each node.
  std::vector<Source> sources;
  std::vector<mlir::Operation *> ops;
  std::vector<Output> outputs;
};

/// With `streams`, each use of a weight gets its own copy, since only those can be streamed.
GraphProblem describeProblem(mlir::func::FuncOp function, bool streams);

/// Adds to `module` the mid function that a plan describes.
void buildMid(const GraphProblem &graph, const planner::Plan &plan, mlir::ModuleOp module);

} // namespace tilec

#endif // TILEC_CONVERSION_GRAPHTOMID_H
