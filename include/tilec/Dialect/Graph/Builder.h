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
  /// Tensors of one type as the rows of one.
  Value stack(llvm::ArrayRef<Value> rows);
  /// One position of the first axis, without that axis.
  Value row(Value source, int64_t position);
  /// A copy that has memory of its own.
  Value store(Value source);

  Values map(const ScalarProgram &program, llvm::ArrayRef<Value> operands, const Shape &shape);
  Value apply(Opcode opcode, Value a, Value b);
  Value convert(Value source, ScalarType type);
  /// The task as it is. Its operand types are those of `operands`.
  Values task(const Task &task, llvm::ArrayRef<Value> operands);
  Value contract(Value left, Value right, ScalarType type);

  /// `body` is called inside the repeat with the carried values. It returns their next values, then
  /// the rows of the stacked results. If it throws, no repeat is left.
  RepeatOp repeat(int64_t count, llvm::ArrayRef<Value> initial,
                  llvm::function_ref<Values(Values carried)> body);
  /// This iteration's row of a value from outside the repeat that is being built.
  Value sliceOf(Value stack);

  mlir::OpBuilder &ops;
  mlir::Location location;
};

/// Gives `replace` each op of a function in order, those in repeats too. If it returns values, they
/// take the place of the op's results, and whatever that leaves unused is erased at once, so that
/// use counts stay true.
void rewrite(mlir::func::FuncOp function,
             llvm::function_ref<Values(mlir::Operation *, Builder &)> replace);

/// Composes views, folds maps again, hoists out of repeats what does not change in them, merges
/// equal ops and erases what is unused.
void tidy(mlir::func::FuncOp function);

/// Moves the body of `old`, whose arguments must already be those of `initial`, into a new repeat
/// that yields `yields`. The caller replaces the results of `old`, and erases it.
RepeatOp restate(RepeatOp old, llvm::ArrayRef<Value> initial, llvm::ArrayRef<Value> yields);
/// An op's operands and, for a repeat, what its body reads from outside.
Values valuesReadBy(mlir::Operation *op);
/// Gives a function the type of its body's arguments and of what that returns.
void updateType(mlir::func::FuncOp function);

} // namespace tilec::graph

#endif // TILEC_DIALECT_GRAPH_BUILDER_H
