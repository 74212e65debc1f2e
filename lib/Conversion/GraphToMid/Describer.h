#ifndef TILEC_LIB_CONVERSION_GRAPHTOMID_DESCRIBER_H
#define TILEC_LIB_CONVERSION_GRAPHTOMID_DESCRIBER_H

#include "tilec/Conversion/GraphToMid.h"
#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/State.h"

namespace tilec::graph {

/// Walks a function, and writes down the planner's problem.
class Describer {
public:
  Describer(mlir::func::FuncOp function, bool streams);
  GraphProblem run();

private:
  using Node = planner::Node;
  using Use = planner::Use;
  using ValueKind = planner::Value::Kind;
  using Source = GraphProblem::Source;

  // Describe.cpp
  void describe(mlir::Operation *op);
  void describeComputation(mlir::Operation *op);
  /// Constants that name the same expression are one value.
  static const void *keyOf(Value base);
  /// Whether an input or a constant can be laid out for each use alone.
  bool servesUsesApart(Value base) const;
  size_t define(Value value, ValueKind kind = ValueKind::Computed, Source source = {});
  void add(mlir::Operation *op, Node node);
  size_t idOf(Value base, mlir::Operation *user);
  Use useOf(mlir::OpOperand &operand);
  std::vector<Use> piecesOf(ConcatOp concat);

  // DescribeRepeats.cpp
  void describeRepeat(RepeatOp repeat);
  size_t describeSlice(SliceOp slice);
  /// The slice that alone reads a concatenation along its first axis, or null.
  static SliceOp slicerOf(ConcatOp concat);
  /// Where the rows of a slice are, if they need no move to lie end to end.
  std::optional<Source> homeOf(SliceOp slice) const;

  // DescribeResults.cpp
  void describeReturn(mlir::Operation *exit);
  bool describeAsOutput(ConcatOp concat);
  void addOutput(GraphProblem::Output output);
  size_t defineState(Value value, Source source, mlir::Operation *user);
  void addStore(mlir::Operation *exit, Use use, llvm::ArrayRef<mlir::Attribute> names);
  bool replacesState(mlir::OpResult result) const;

  bool streams;
  GraphProblem graph;
  planner::Problem &problem = graph.problem;
  StateGroups stateGroups;
  /// The innermost loop around the ops at hand.
  int64_t loop = -1;
  llvm::DenseMap<const void *, size_t> ids;
  llvm::DenseSet<unsigned> joinedByHost;
  llvm::DenseMap<const void *, llvm::SmallVector<mlir::OpOperand *>> uses;
};

} // namespace tilec::graph

#endif // TILEC_LIB_CONVERSION_GRAPHTOMID_DESCRIBER_H
