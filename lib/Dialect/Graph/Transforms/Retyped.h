#ifndef TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_RETYPED_H
#define TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_RETYPED_H

#include "tilec/Dialect/Graph/Expression.h"
#include "tilec/Dialect/Graph/Transforms.h"

namespace tilec::graph {

/// The two types between which `--precision` chooses.
inline bool isAdjustable(ScalarType type) {
  return type == ScalarType::F16 || type == ScalarType::F32;
}

/// The function's values as they are after precision is assigned, each in whatever type its op
/// gave it. Users convert on demand, so no value is rounded just to be widened again.
class Retyped {
public:
  Retyped(Builder &builder, mlir::func::FuncOp function)
      : builder(builder), constants(constantOpsOf(function)) {}

  /// Inputs and constants come in any type that is asked for, at no cost.
  bool isFlexible(Value base) const {
    return base.getDefiningOp() ? constants.contains(base.getDefiningOp()) : !values.contains(base);
  }
  bool isConstant(mlir::Operation *op) const { return constants.contains(op); }

  void set(Value old, Value now) { values[old] = now; }
  /// Writes an op on constants again, as it is, in the repeat that is being built.
  void copyConstant(mlir::Operation *op);

  ScalarType typeOf(const Term &old) const { return elementOf(current(old.base)); }
  /// A term of the old graph in the new one. Unless it is flexible, `hint` has no effect.
  Value get(const Term &old, ScalarType hint);
  /// In exactly this type, if its own is adjustable.
  Value as(Value old, ScalarType type);

  Builder &builder;

private:
  Value current(Value old) const { return values.lookup_or(old, old); }

  llvm::DenseSet<mlir::Operation *> constants;
  llvm::DenseMap<Value, Value> values;
};

/// The map's results in the new graph.
Values retypeMap(Retyped &retyped, MapOp map, Precision precision);

} // namespace tilec::graph

#endif // TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_RETYPED_H
