#ifndef TILEC_DIALECT_GRAPH_STATE_H
#define TILEC_DIALECT_GRAPH_STATE_H

// State is a tensor that keeps its value from one run to the next, whichever program runs. At the
// graph level a program is a pure function all the same: state comes in as its last arguments, and
// what it updates goes out as its last results.

#include "tilec/Dialect/Graph/Term.h"

namespace tilec {

struct StateInfo {
  /// The mutable global, as the model declares it.
  Port port;
  /// The view of it that the tiles hold, which only reorders.
  IndexMap view;
  /// The state directly after which it lies, so that a repeat can step from one to the next.
  std::string follows;
};
TILEC_RECORD(StateInfo, port, view, follows);

} // namespace tilec

namespace tilec::graph {

constexpr llvm::StringLiteral stateAttr = "tilec.state";

StateInfo stateInfoOf(ExpressionOp state);
void setStateInfo(ExpressionOp state, const StateInfo &info);

/// The state that a value is the argument for, or null.
mlir::FlatSymbolRefAttr stateRead(Value value);
/// The state that an operand of a function's `return` updates, or null.
mlir::FlatSymbolRefAttr stateWritten(mlir::OpOperand &result);

/// The state tensors, first to last, that a slice steps through, if nothing else reads them.
llvm::SmallVector<mlir::Attribute> stateSlicedBy(SliceOp slice);
/// The state tensors, first to last, that the rows of a stacked result update, if all rows do.
llvm::SmallVector<mlir::Attribute> stateUpdatedBy(Value stack);

/// The module's state, in groups that lie end to end in one layout.
class StateGroups {
public:
  /// Throws unless `follows` makes chains of one type, and each function's state is declared.
  explicit StateGroups(mlir::ModuleOp module);

  struct Position {
    size_t group = 0;
    int64_t first = 0;
  };
  /// Where these lie, if they follow one another.
  std::optional<Position> find(llvm::ArrayRef<mlir::Attribute> names) const;

  std::vector<llvm::SmallVector<ExpressionOp>> groups;

private:
  llvm::StringMap<Position> positions;
};

} // namespace tilec::graph

#endif // TILEC_DIALECT_GRAPH_STATE_H
