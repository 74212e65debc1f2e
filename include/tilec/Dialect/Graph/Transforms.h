#ifndef TILEC_DIALECT_GRAPH_TRANSFORMS_H
#define TILEC_DIALECT_GRAPH_TRANSFORMS_H

#include "tilec/Dialect/Graph/Interpreter.h"
#include "tilec/Planner/PlanFile.h"

/// The passes of the graph level, in the order in which they run.
namespace tilec::graph {

/// Finds norms, softmaxes and attention in the maps and reductions that spell them out.
void raiseIdioms(mlir::func::FuncOp function);
/// Makes a view of each concatenation that only rearranges one tensor, but for signs. A rotary
/// embedding is then one map.
void foldConcats(mlir::func::FuncOp function);
/// Restates each map and reduction in the axes of the tensor it reads, so that layouts carry on.
void sinkViews(mlir::func::FuncOp function);
/// Moves a constant factor for each column of a product, such as a batch norm's, into its weights.
void foldScales(mlir::func::FuncOp function);
/// Makes one product of those that multiply the same tensor by weights, such as Q, K and V.
void joinProducts(mlir::func::FuncOp function);
/// Merges each map into its only user, if that is a map.
void fuseMaps(mlir::func::FuncOp function);
/// Gives a unique name to each op that will run and has none: its module's, or its weight's.
void nameOperations(mlir::func::FuncOp function);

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
/// Narrows or widens each op, keeping statistics in f32, and raises GELU where it runs in f16.
void assignPrecision(mlir::func::FuncOp function, Precision precision);

/// Cuts into column blocks a product whose wide result would crowd the machine before the map after
/// it narrows it.
void splitLargeProducts(mlir::func::FuncOp function);
/// Stores each view that one move cannot make, or that the host cannot read.
void storeHardViews(mlir::func::FuncOp function);
/// Moves what depends only on weights into constant expressions, which all programs share.
void splitConstants(mlir::ModuleOp module);
/// Makes a repeat of each run of identical layers.
void outlineRepeats(mlir::func::FuncOp function);

/// The ops that depend on no argument.
llvm::DenseSet<mlir::Operation *> constantOpsOf(mlir::func::FuncOp function);
/// The name of the weights that a constant is made from, such as "layer.0.fc1", or nothing.
std::string weightNameOf(mlir::Value constant);

} // namespace tilec::graph

#endif // TILEC_DIALECT_GRAPH_TRANSFORMS_H
