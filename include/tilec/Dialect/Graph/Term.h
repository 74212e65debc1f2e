#ifndef TILEC_DIALECT_GRAPH_TERM_H
#define TILEC_DIALECT_GRAPH_TERM_H

#include "tilec/Dialect/Graph/IR/GraphOps.h"

namespace tilec::graph {

using mlir::Value;
using Values = llvm::SmallVector<Value>;

/// A value, with the views on top of it folded into one.
struct Term {
  Value base;
  IndexMap view;
  uint64_t fill = 0;

  /// The view `outer` of this term, if one term can say it.
  std::optional<Term> through(const IndexMap &outer, uint64_t outerFill = 0) const;
  bool operator==(const Term &) const = default;
};

Term termOf(Value value);

/// The terms end to end, if they are one view of one tensor, shifted in equal steps.
std::optional<Term> joinTerms(llvm::ArrayRef<Term> pieces, size_t axis);
/// If the term lies in one row of a repeat's stacked result: that row, and the term as a view of
/// it.
std::optional<std::pair<int64_t, IndexMap>> asRowOfStack(const Term &term);
/// The bits of every element, if they are known to be the same.
std::optional<uint64_t> splatOf(const Term &term);

inline bool isEmpty(Value value) { return product(shapeOf(value)) == 0; }

/// The operands that are a value, or a view of it.
llvm::SmallVector<mlir::OpOperand *> usesThroughViews(Value value);
/// The one op that uses a value, directly or through views, or null.
mlir::Operation *soleUserOf(Value value);

/// Whether a value is plainly made from weights alone. A long computation counts as not.
bool looksConstant(Value value);

/// Whether `product`, which may be null, multiplies rows of data by one matrix of weights.
bool hasWeights(ContractOp product);

} // namespace tilec::graph

#endif // TILEC_DIALECT_GRAPH_TERM_H
