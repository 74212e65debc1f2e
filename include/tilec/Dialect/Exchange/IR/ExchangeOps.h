#ifndef TILEC_DIALECT_EXCHANGE_IR_EXCHANGEOPS_H
#define TILEC_DIALECT_EXCHANGE_IR_EXCHANGEOPS_H

#include "tilec/Dialect/Tile/IR/TileOps.h"

#include "tilec/Dialect/Exchange/IR/dialect-decls.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/Exchange/IR/op-decls.inc"

namespace tilec::exchange {

/// The module's program as the plain structs that Schedule/ works on.
struct Image {
  Executable executable;
  /// One for each section.
  std::vector<WeightImage> weights;
  /// The chips over which one copy of those is spread.
  Target plannedFor = executable.target;
};

/// Moves the program out of the module, which keeps its target and its constant expressions.
Image takeImage(mlir::ModuleOp module);
/// The reverse.
void putImage(mlir::ModuleOp module, Image image);

/// The size of a weight's section.
int64_t sectionBytes(const WeightImage &image, const Target &target);

} // namespace tilec::exchange

#endif // TILEC_DIALECT_EXCHANGE_IR_EXCHANGEOPS_H
