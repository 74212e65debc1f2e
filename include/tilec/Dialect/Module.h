#ifndef TILEC_DIALECT_MODULE_H
#define TILEC_DIALECT_MODULE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "tilec/Dialect/Records.h"

/// What all four levels share: a module with a target, and one function for each program.
namespace tilec {

/// `c600` if the module names none.
Target targetOf(mlir::ModuleOp module);
/// The tiles of the target of the module around `op`.
int64_t tilesAround(mlir::Operation *op);
void setTarget(mlir::ModuleOp module, const Target &target);

/// What a function says about its program, besides the steps.
struct Interface {
  int64_t size = 0;
  std::vector<Port> inputs, outputs;
  std::vector<OperationInfo> operations;
  /// The function of the model that it was compiled from.
  std::string entry = "main";
};
TILEC_RECORD(Interface, size, inputs, outputs, operations, entry);

/// Without the attribute, the ports are the function's arguments and results.
Interface interfaceOf(mlir::func::FuncOp function);
void setInterface(mlir::func::FuncOp function, const Interface &interface);
/// Creates an empty function, without arguments, to take the place of `function` one level down,
/// and moves the builder into it.
mlir::func::FuncOp createSuccessor(mlir::OpBuilder &builder, mlir::func::FuncOp function);
/// The name of the function for an entry at a `--dynamic` size, or at 0. A lone entry is `main`.
inline std::string programName(std::string_view entry, int64_t size, bool isAlone) {
  return fmt::format("{}{}", isAlone ? "main" : entry, size ? fmt::format("_{}", size) : "");
}

llvm::SmallVector<mlir::func::FuncOp> programsOf(mlir::ModuleOp module);

/// Throws for a type that the machine lacks. `index` is i64, and f64 stays f64.
ScalarType scalarTypeOf(mlir::Type type);
mlir::Type mlirTypeOf(mlir::MLIRContext *context, ScalarType type);
mlir::RankedTensorType mlirTypeOf(mlir::MLIRContext *context, const TensorType &type);
/// Of a ranked tensor with a static shape.
TensorType typeOf(mlir::Value value);
inline Shape shapeOf(mlir::Value value) { return typeOf(value).shape; }
inline ScalarType elementOf(mlir::Value value) { return typeOf(value).element; }

/// "file:line:column", or nothing.
std::string placeOf(mlir::Location location);
/// The module path or the ONNX node that an importer put in the location, or nothing.
llvm::StringRef ownerOf(mlir::Location location);

} // namespace tilec

#endif // TILEC_DIALECT_MODULE_H
