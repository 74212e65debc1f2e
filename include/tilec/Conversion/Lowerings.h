#ifndef TILEC_CONVERSION_LOWERINGS_H
#define TILEC_CONVERSION_LOWERINGS_H

#include "mlir/IR/BuiltinOps.h"
#include "tilec/Dialect/Exchange/IR/ExchangeOps.h"
#include "tilec/Formats/WeightStore.h"

/// The steps below the plan. None of them makes a choice that could fail.
namespace tilec {

/// Gives each value a buffer, and turns each task into the calls of its tiles.
void convertMidToTile(mlir::ModuleOp module);

/// Expands each move into transfers and copies, groups independent ones into phases, and decides
/// which tiles hold each weight.
void convertTileToExchange(mlir::ModuleOp module);

/// Evaluates the module's constant expressions, one at a time, and writes the package of a linked
/// image. `weights` may be null if no expression reads one.
void emitPackage(const std::string &path, const exchange::Image &image, mlir::ModuleOp module,
                 const WeightStore *weights);

} // namespace tilec

#endif // TILEC_CONVERSION_LOWERINGS_H
