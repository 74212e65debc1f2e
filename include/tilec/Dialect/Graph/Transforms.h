#ifndef TILEC_DIALECT_GRAPH_TRANSFORMS_H
#define TILEC_DIALECT_GRAPH_TRANSFORMS_H

#include "tilec/Dialect/Graph/Interpreter.h"
#include "tilec/Planner/PlanFile.h"

/// What the passes of the graph level do. Compiler/Passes.td describes each.
namespace tilec::graph {

void sliceRepeats(mlir::func::FuncOp function);
void spreadScatters(mlir::func::FuncOp function);
void raiseIdioms(mlir::func::FuncOp function);
void foldConcats(mlir::func::FuncOp function);
void sinkViews(mlir::func::FuncOp function);
void foldScales(mlir::func::FuncOp function);
void joinProducts(mlir::func::FuncOp function);
void fuseMaps(mlir::func::FuncOp function);
void orientStorage(mlir::ModuleOp module);
void nameOperations(mlir::func::FuncOp function);
void scaleQueries(mlir::func::FuncOp function, Precision precision);
void assignPrecision(mlir::ModuleOp module, Precision precision);
void spreadNorms(mlir::func::FuncOp function, Precision precision);
void transposeValues(mlir::func::FuncOp function);
void splitLargeProducts(mlir::func::FuncOp function);
void storeHardViews(mlir::func::FuncOp function);
void splitConstants(mlir::ModuleOp module);
void outlineRepeats(mlir::func::FuncOp function);
void stackState(mlir::ModuleOp module);
void groupHeads(mlir::func::FuncOp function);
void splitLayers(mlir::func::FuncOp function, int64_t first);
void splitBatch(mlir::ModuleOp module, int64_t replicas, int64_t microbatches);
void loopOverPieces(mlir::func::FuncOp function, int64_t pieceBytes, bool streams);
void spillValues(mlir::ModuleOp module, int64_t liveBytes, int64_t pieceBytes);

/// Into how many items the first axis of every port can be cut, so that none depends on another.
int64_t batchOf(mlir::func::FuncOp function);
/// Of the function's own repeats that only carry values, the one with most weights, or null.
RepeatOp layersOf(mlir::func::FuncOp function);
/// The bytes of the weights that one iteration reads and no other.
int64_t layerBytesOf(RepeatOp repeat);
/// Whether the op, or one inside it, loads or stores.
bool touchesHost(mlir::Operation *op);
/// Whether the op does the rest of what a loop before it has begun. No plan entry names it.
bool isRest(mlir::Operation *op);
void markAsRest(mlir::Operation *op);

/// Notes on the ops what the plan says of them, and marks each entry that names some op.
void attachPlan(mlir::func::FuncOp function, const PlanFile &plan, std::vector<bool> &matched);
/// What `attachPlan` noted, and the precision that a product was given.
PlanEntry planEntryOf(mlir::Operation *op);
void setPrecision(mlir::Operation *op, Precision precision);

/// For each product, by name, the largest magnitudes of its two factors.
using Magnitudes = llvm::StringMap<std::array<double, 2>>;
/// Evaluates the function on one sample, and raises the magnitudes to what it sees.
void observeMagnitudes(mlir::func::FuncOp function, const WeightStore *weights,
                       std::span<const Tensor> sample, Magnitudes &magnitudes);
void attachMagnitudes(mlir::func::FuncOp function, const Magnitudes &magnitudes);
/// Those magnitudes, or ones.
std::array<double, 2> magnitudesOf(mlir::Operation *product);

/// The ops that depend on no argument.
llvm::DenseSet<mlir::Operation *> constantOpsOf(mlir::func::FuncOp function);
/// The name of the weights that a constant is made from, such as "layer.0.fc1", or nothing.
std::string weightNameOf(mlir::Value constant);

} // namespace tilec::graph

#endif // TILEC_DIALECT_GRAPH_TRANSFORMS_H
