#ifndef TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_IDIOMS_H
#define TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_IDIOMS_H

#include "tilec/Dialect/Graph/Expression.h"

namespace tilec::graph {

using Id = Expression::Id;

/// Each takes one instruction of a map. If that completes the idiom, it creates the op, and returns
/// what stands for the instruction from now on.
std::optional<Id> raiseNorm(Builder &builder, Expression &e, Id id);
std::optional<Id> absorbIntoNorm(Builder &builder, Expression &e, Id id);
std::optional<Id> raiseSoftmax(Builder &builder, Expression &e, Id id);
std::optional<Id> guardSoftmax(Builder &builder, Expression &e, Id id);

/// A softmax whose rows are too long for one tile, as maps and reductions again. Else null.
Value spellOutLongSoftmax(Builder &builder, SoftmaxOp softmax);

/// The attention that this product completes, or null.
Value raiseAttention(Builder &builder, ContractOp product);

/// The same attention, with the causal part of its bias as a flag.
Value simplifyMask(Builder &builder, AttentionOp attention);

/// The x for which `id` is gelu(x), by tanh or, with `orErf`, by erf.
std::optional<Id> geluArgumentOf(Expression &e, Id id, bool orErf);

/// The instructions that `roots` need, arguments first.
std::vector<Id> instructionsOf(const Expression &e, llvm::ArrayRef<Id> roots);

/// `id` as something times a constant, which may be 1.
std::pair<Id, double> withoutFactor(Expression &e, Id id);

} // namespace tilec::graph

#endif // TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_IDIOMS_H
