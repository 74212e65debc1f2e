#ifndef TILEC_DIALECT_MID_TRANSFORMS_H
#define TILEC_DIALECT_MID_TRANSFORMS_H

#include "tilec/Dialect/Mid/IR/MidOps.h"

namespace tilec::mid {

/// Compiler/Passes.td describes these. `dealLayers` throws for state, and for a repeat that slices,
/// stacks or nests.
void dealLayers(mlir::ModuleOp module);
void placeSideBySide(mlir::ModuleOp module);
void hoistMoves(mlir::func::FuncOp function);
void loopOverChunks(mlir::ModuleOp module);

} // namespace tilec::mid

#endif // TILEC_DIALECT_MID_TRANSFORMS_H
