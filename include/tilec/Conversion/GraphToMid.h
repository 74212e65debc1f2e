#ifndef TILEC_CONVERSION_GRAPHTOMID_H
#define TILEC_CONVERSION_GRAPHTOMID_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tilec/Planner/Problem.h"

namespace tilec {

/// A graph function as a problem for the planner, and the way back from a plan to IR.
struct GraphProblem {
  /// Where a value comes from: ports, constant expressions or state, or none of those.
  struct Source {
    Shape ports = {};
    mlir::ArrayAttr layers = {}, state = {};
    /// For the slice of an input or a constant: the view of it that is sliced.
    std::optional<IndexMap> view = {};
    /// Whether the value is a row of what lies there.
    bool isSliced = false;
  };
  /// A result port, and the view of it that a value, or one row of a stack, is.
  struct Output {
    size_t port, value;
    IndexMap view;
    std::optional<int64_t> row = {};
  };

  planner::Problem problem;
  mlir::func::FuncOp function;
  /// One for each value, and one for each node.
  std::vector<Source> sources;
  std::vector<mlir::Operation *> ops;
  std::vector<Output> outputs;
  /// The state that a node writes, by the node's number.
  std::map<size_t, mlir::ArrayAttr> stores;
  /// The node that gives a group of state its layout, by the group's number.
  std::map<size_t, size_t> stateNodes;
};

/// With `streams`, each use of a weight gets its own copy, since only those can be streamed.
GraphProblem describeProblem(mlir::func::FuncOp function, bool streams);

/// Adds to `module` the mid function that a plan describes.
void buildMid(const GraphProblem &graph, const planner::Plan &plan, mlir::ModuleOp module);

} // namespace tilec

#endif // TILEC_CONVERSION_GRAPHTOMID_H
