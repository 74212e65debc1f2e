#ifndef TILEC_DIALECT_MID_TRANSFORMS_H
#define TILEC_DIALECT_MID_TRANSFORMS_H

#include "tilec/Dialect/Mid/IR/MidOps.h"

namespace tilec::mid {

/// Takes programs that were planned for one chip, and gives each chip of the target a stretch of
/// them with an equal share of the weights. Repeats are cut where the chip changes. Only the values
/// that are live there cross a link.
void dealLayers(mlir::ModuleOp module);

} // namespace tilec::mid

#endif // TILEC_DIALECT_MID_TRANSFORMS_H
