#ifndef TILEC_DIALECT_GRAPH_EXPRESSION_H
#define TILEC_DIALECT_GRAPH_EXPRESSION_H

#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Task/ScalarBuilder.h"

namespace tilec::graph {

/// Scalar code at each point of one shape, whose inputs are terms. Opening an input that a map
/// computes puts that map's code in its place, so patterns match on what is computed, however an
/// export has cut it into ops and views.
class Expression : public ScalarBuilder {
public:
  explicit Expression(Shape shape) : shape(std::move(shape)) {}

  /// A value of the expression's shape.
  Id leaf(Value value) { return leaf(termOf(value)); }
  Id leaf(const Term &term);
  /// An input that stands for no tensor, such as the running value of a reduction.
  Id placeholder(ScalarType type);
  /// The term of an input, or null. Adding an input invalidates it.
  const Term *termAt(Id id) const;

  /// The code of the map that computes an input, or else `id` itself.
  Id open(Id id);
  /// Without the conversions around it that lose nothing.
  Id unwidened(Id id);
  /// The arguments of `id`, once opened, if it has this opcode.
  std::optional<std::array<Id, 3>> match(Id id, Opcode opcode);
  /// Calls `visit` with the two arguments in either order, until it returns true.
  bool matchEitherWay(Id id, Opcode opcode, llvm::function_ref<bool(Id, Id)> visit);

  /// An integer that is an affine function of the position, with one step an axis.
  std::optional<Linear> linearOf(Id id);
  /// The inputs that `id` reads.
  std::vector<Id> leavesOf(Id id) const;
  /// Whether `id` may change along an axis.
  bool varies(Id id, size_t axis) const;
  bool looksConstant(Id id) const;

  /// `ids` again, with some instructions replaced.
  std::vector<Id> substitute(llvm::ArrayRef<Id> ids, const std::map<Id, Id> &replacements);
  /// The program of `ids` alone, whose operands are the inputs `inputs`.
  ScalarProgram programOf(llvm::ArrayRef<Id> ids, llvm::ArrayRef<Id> inputs) const;

  Values materialize(Builder &builder, llvm::ArrayRef<Id> ids);
  Value materialize(Builder &builder, Id id) { return materialize(builder, llvm::ArrayRef(id))[0]; }

  const Shape shape;

private:
  Values compute(Builder &builder, llvm::ArrayRef<Id> ids);

  std::vector<Term> terms;
  std::vector<Id> inputs;
  std::map<Id, Id> opened;
};

/// A map op's results, as an expression of its operands.
struct OpenMap : Expression {
  explicit OpenMap(MapOp map);

  std::vector<Id> results;
};

/// How `updated` combines the placeholder `running` with something else, if that is associative,
/// and that operand.
std::optional<std::pair<Combine, Expression::Id>>
combinationOf(Expression &e, Expression::Id running, Expression::Id updated);

} // namespace tilec::graph

#endif // TILEC_DIALECT_GRAPH_EXPRESSION_H
