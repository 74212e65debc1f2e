#ifndef TILEC_DIALECT_GRAPH_IR_GRAPHOPS_H
#define TILEC_DIALECT_GRAPH_IR_GRAPHOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "tilec/Dialect/Module.h"
#include "tilec/Ops/Definition.h"

namespace tilec {

llvm::hash_code hash_value(const ScalarProgram &program);
llvm::hash_code hash_value(const IndexMap &map);

/// Throws unless the map is well formed, and shows a source of this shape as one of that.
void verifyView(const IndexMap &map, const Shape &source, const Shape &result);
/// Throws unless a load or a store names an array of the host, and a view of this shape inside it.
void verifyHostView(mlir::Operation *op, int64_t array, const IndexMap &view, const Shape &shape);

/// The type of one row of a stack, or null if it is no stack of `count` rows.
using RowType = llvm::function_ref<mlir::Type(mlir::Type stack, int64_t count)>;
/// Throws unless a repeat's operands, arguments, yields and results have types that agree.
void verifyRepeatTypes(mlir::Operation *repeat, int64_t count, RowType rowType);
/// Throws unless a slice takes one row, for each of `count` iterations, of a value from outside.
void verifySlice(mlir::Operation *slice, int64_t count, RowType rowType);
/// Throws unless each symbol names a constant expression, and there is one, or one an iteration.
/// Returns their type.
TensorType verifyLayers(mlir::Operation *user, mlir::ArrayAttr layers, int64_t iterations,
                        mlir::SymbolTableCollection &symbols);

} // namespace tilec

namespace tilec::graph {

/// A repeat of up to this many iterations is taken to run over layers: what it computes from slices
/// of weights is a constant for each. A longer one runs over steps, whose constants are too many.
constexpr int64_t mostLayers = 128;

/// What a computing op computes.
Task taskOf(mlir::Operation *op);
mlir::Operation *createTask(mlir::OpBuilder &builder, mlir::Location location, const Task &task,
                            mlir::ValueRange operands);

/// Marks the ops that `taskOf` describes.
template <typename Op> struct IsTask : mlir::OpTrait::TraitBase<Op, IsTask> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) {
    return diagnose(op, [&] { verify(taskOf(op)); });
  }
};

inline bool isTask(mlir::Operation *op) { return op && op->hasTrait<IsTask>(); }

/// The name by which plans, errors and reports know an op. Empty until it is given one.
llvm::StringRef nameOf(mlir::Operation *op);
void setName(mlir::Operation *op, llvm::StringRef name);
using tilec::nameOf;

} // namespace tilec::graph

#include "tilec/Dialect/Graph/IR/dialect-decls.inc"
#define GET_ATTRDEF_CLASSES
#include "tilec/Dialect/Graph/IR/attrdef-decls.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/Graph/IR/op-decls.inc"

#endif // TILEC_DIALECT_GRAPH_IR_GRAPHOPS_H
