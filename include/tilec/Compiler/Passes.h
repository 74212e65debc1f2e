#ifndef TILEC_COMPILER_PASSES_H
#define TILEC_COMPILER_PASSES_H

#include "mlir/IR/DialectRegistry.h"

namespace tilec {

/// The dialects that a model may use, and our own four.
void registerDialects(mlir::DialectRegistry &registry);
/// Our own four alone.
void registerLevels(mlir::DialectRegistry &registry);

/// Each pass under its own flag, and each stage as a pipeline, for `tile-opt`.
void registerPasses();

} // namespace tilec

#endif // TILEC_COMPILER_PASSES_H
