#ifndef TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_ROWS_H
#define TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_ROWS_H

#include "Idioms.h"

namespace tilec::graph {

// What the idioms of norms and softmaxes share.

/// A row kernel holds whole rows. Longer ones are better left as maps and sharded reductions.
constexpr int64_t longestRow = 16384;

inline bool isRowType(ScalarType type) {
  return type == ScalarType::F16 || type == ScalarType::F32;
}

/// A reduction whose result is broadcast back along the axes that it reduced.
struct RowReduction {
  Id operand;
  Shape axes;
  int64_t length;
};

std::optional<RowReduction> matchReduction(Expression &e, Id id, Combine combine);

/// Whether two ids are one value, but for widening and for how far they are opened.
bool same(Expression &e, Id a, Id b);

/// Calls visit(a, v) if `id` is a / v^power.
bool matchQuotient(Expression &e, Id id, double power, llvm::function_ref<bool(Id, Id)> visit);

/// Applies a row op to `x`, whose rows run along `axes`.
Id applyToRows(Builder &builder, Expression &e, Task task, Id x, const Shape &axes,
               llvm::ArrayRef<Value> more = {});

/// The axes of the expression along which a row op's rows run, if it sees whole rows in order.
std::optional<Shape> rowAxesOf(const Expression &e, const Term &term);

/// The row op behind `term`, made again with other operands or settings.
Id remake(Builder &builder, Expression &e, Term term, Task task, llvm::ArrayRef<Value> operands);

} // namespace tilec::graph

#endif // TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_ROWS_H
