#ifndef TILEC_DIALECT_MODULE_H
#define TILEC_DIALECT_MODULE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "tilec/Dialect/Records.h"
#include "tilec/Planner/Strategy.h"

/// What all four levels share: a module with a target, and one function for each program.
namespace tilec {

/// `c600` if the module names none.
Target targetOf(mlir::ModuleOp module);
/// The tiles of the target of the module around `op`.
int64_t tilesAround(mlir::Operation *op);
void setTarget(mlir::ModuleOp module, const Target &target);

/// From the mid level on, a module's target may be only a part of the machine: one replica's chips,
/// or one pipeline stage's. This says how it then fills the rest.
struct Deployment {
  Mesh mesh;
  /// Of the machine, or 0 if the target is all of it.
  int64_t chips = 0;
  /// With several replicas: each program's whole batch.
  Shape batches = {};
};
TILEC_RECORD(Mesh, replicas, stages, parts, microbatches);
TILEC_RECORD(Deployment, mesh, chips, batches);
Deployment deploymentOf(mlir::ModuleOp module);
void setDeployment(mlir::ModuleOp module, const Deployment &deployment);
/// The target, with all the machine's chips.
Target machineOf(mlir::ModuleOp module);

/// An array on the host, above the exchange level.
struct SpillInfo {
  std::string name;
  ScalarType type = ScalarType::F32;
  int64_t elements = 0;
  /// The state that lies in it end to end, each tensor from a multiple of 8 bytes.
  std::vector<std::string> state = {};
};
TILEC_RECORD(SpillInfo, name, type, elements, state);
std::vector<SpillInfo> spillsOf(mlir::ModuleOp module);
void setSpills(mlir::ModuleOp module, const std::vector<SpillInfo> &spills);
/// Arrays count through the inputs and outputs of the function around `op`, then the spills.
int64_t elementsOfHostArray(mlir::Operation *op, int64_t array);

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
/// One port, without reading all the others. Throws if there is none.
Port portOf(mlir::func::FuncOp function, bool isInput, uint64_t number);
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

int64_t bytesOf(const TensorType &type);

/// "file:line:column", or nothing.
std::string placeOf(mlir::Location location);
/// The module path or the ONNX node that an importer put in the location, or nothing.
llvm::StringRef ownerOf(mlir::Location location);

} // namespace tilec

#endif // TILEC_DIALECT_MODULE_H
