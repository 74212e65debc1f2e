#ifndef TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_WIDEVALUES_H
#define TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_WIDEVALUES_H

#include "tilec/Dialect/Graph/Term.h"

/// The values for which the 11 bits of f16 are too few.
namespace tilec::graph {

bool hasWaves(MapOp map);
/// The ops that compute positions, the scales of integers, or the arguments of sines and cosines.
/// An angle of a thousand radians would be off by half a radian.
llvm::DenseSet<mlir::Operation *> positionsAndAnglesOf(mlir::func::FuncOp function);

/// Whether `next` is `previous` plus something. Over many steps, small terms would be lost.
bool accumulates(Value previous, Value next);

} // namespace tilec::graph

#endif // TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_WIDEVALUES_H
