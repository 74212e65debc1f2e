#ifndef TILEC_DIALECT_TILE_IR_TILEOPS_H
#define TILEC_DIALECT_TILE_IR_TILEOPS_H

#include "tilec/Dialect/Mid/IR/MidOps.h"

namespace tilec {

/// How a weight's bytes are made: a view of each layer's constant expression, in a layout.
struct WeightImage {
  std::string name;
  std::vector<std::string> layers;
  IndexMap view;
  uint64_t fill = 0;
  Layout layout;
  Keeping keeping = Keeping::Pinned;
  bool perChip = false;

  /// Between the layers of a pinned weight. A gemm's operands are 32-byte aligned.
  int64_t pinnedStride() const { return roundUp(layout.bytes(), 32); }
  bool operator==(const WeightImage &) const = default;
};

struct MoveSpec {
  Layout from;
  IndexMap view;
  Layout to;
  Shape offsets;
  uint64_t fill = 0;
  Reason reason = Reason::Inputs;
  /// How the source's address moves with each enclosing repeat.
  Shape advance;
};

/// The buffer holds `view` of the port.
struct HostSpec {
  Purpose purpose = Purpose::Input;
  int32_t port = 0;
  IndexMap view;
  Layout layout;
};

TILEC_RECORD(WeightImage, name, layers, view, fill, layout, keeping, per_chip);
TILEC_RECORD(MoveSpec, from, view, to, offsets, fill, reason, advance);
TILEC_RECORD(HostSpec, purpose, port, view, layout);

/// Throws unless the image fits the module's target and constant expressions.
void verify(const WeightImage &image, mlir::Operation *user);
/// Throws unless the calls name only so many buffers, and tiles of the module's target.
void verify(const std::vector<TileCall> &calls, size_t buffers, mlir::Operation *user);

} // namespace tilec

#include "tilec/Dialect/Tile/IR/dialect-decls.inc"
#define GET_TYPEDEF_CLASSES
#include "tilec/Dialect/Tile/IR/typedef-decls.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/Tile/IR/op-decls.inc"

#endif // TILEC_DIALECT_TILE_IR_TILEOPS_H
