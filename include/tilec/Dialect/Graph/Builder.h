#ifndef TILEC_DIALECT_GRAPH_BUILDER_H
#define TILEC_DIALECT_GRAPH_BUILDER_H

#include "tilec/Dialect/Graph/Term.h"

namespace tilec::graph {

/// Creates graph ops in their simplest form: views compose, splats fold, and nothing computes an
/// empty tensor or the same value along a broadcast.
class Builder {
public:
  Builder(mlir::OpBuilder &ops, mlir::Location location) : ops(ops), location(location) {}

  template <typename Op, typename... Args> Op create(const TensorType &type, Args &&...args) {
    return Op::create(ops, location, mlirTypeOf(ops.getContext(), type),
                      std::forward<Args>(args)...);
  }

  Value splat(const TensorType &type, uint64_t bits);
  Value number(const TensorType &type, double value);
  /// Each element's position along one axis, as i64.
  Value iota(const Shape &shape, size_t axis);

  Value view(Value source, const IndexMap &map, uint64_t fill = 0);
  Value view(const Term &term) { return view(term.base, term.view, term.fill); }
  Value reshape(Value source, const Shape &shape);
  /// Axis i of the result is axis axes[i] of the source, or a broadcast where that is -1.
  Value select(Value source, const Shape &shape, const Shape &axes);
  /// Broadcasts axes of extent 1, and missing leading ones.
  Value broadcast(Value source, const Shape &shape);
  /// What lies outside the source is `fill`.
  Value slice(Value source, const Shape &offsets, const Shape &shape, const Shape &strides = {},
              uint64_t fill = 0);
  /// `count` positions along one axis.
  Value sliceAlong(Value source, size_t axis, int64_t first, int64_t count, uint64_t fill = 0);
  /// Axis i of the result runs through the axes groups[i]. An axis in no group is held at 0.
  Value group(Value source, const std::vector<Shape> &groups);
  /// The reverse: a tensor of `shape`, broadcast along each axis that is in no group.
  Value ungroup(Value source, const Shape &shape, const std::vector<Shape> &groups);

  Value concat(llvm::ArrayRef<Value> parts, size_t axis);
  /// A copy that has memory of its own.
  Value store(Value source);

  Values map(const ScalarProgram &program, llvm::ArrayRef<Value> operands, const Shape &shape);
  Value apply(Opcode opcode, Value a, Value b);
  Value convert(Value source, ScalarType type);
  /// The task as it is. Its operand types are those of `operands`.
  Values task(const Task &task, llvm::ArrayRef<Value> operands);
  Value contract(Value left, Value right, ScalarType type);

  mlir::OpBuilder &ops;
  mlir::Location location;
};

/// Gives `replace` each op of a function in order. If it returns values, they take the place of the
/// op's results, and whatever that leaves unused is erased at once, so that use counts stay true.
void rewrite(mlir::func::FuncOp function,
             llvm::function_ref<Values(mlir::Operation *, Builder &)> replace);

/// Composes views, folds maps again, merges equal ops and erases unused ones.
void tidy(mlir::func::FuncOp function);

} // namespace tilec::graph

#endif // TILEC_DIALECT_GRAPH_BUILDER_H
