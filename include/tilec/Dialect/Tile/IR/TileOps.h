#ifndef TILEC_DIALECT_TILE_IR_TILEOPS_H
#define TILEC_DIALECT_TILE_IR_TILEOPS_H

#include "tilec/Dialect/Mid/IR/MidOps.h"

namespace tilec {

/// How the bytes of a weight, or the first ones of state, are made: a view of each layer's constant
/// expression, in a layout.
struct WeightImage {
  std::string name;
  std::vector<std::string> layers;
  IndexMap view;
  uint64_t fill = 0;
  Layout layout;
  Residence residence = Residence::Pinned;
  bool perChip = false;

  /// Whether it lies where kernels use it.
  bool isInPlace() const { return residence == Residence::Pinned || residence == Residence::State; }
  /// Between its layers, if so. A gemm's operands are 32-byte aligned, and state is a stack.
  int64_t pinnedStride() const {
    return roundUp(layout.bytes(), residence == Residence::State ? 8 : 32);
  }
  bool operator==(const WeightImage &) const = default;
};

struct MoveSpec {
  Layout from;
  IndexMap view;
  Layout to;
  Shape offsets;
  uint64_t fill = 0;
  Reason reason = Reason::Inputs;
  /// How each tensor's address moves with each enclosing repeat.
  Shape advance, toAdvance = {};
  /// Where each starts in its buffer.
  int64_t fromAddress = 0, toAddress = 0;
};

/// The buffer holds `view` of the port.
struct HostSpec {
  Purpose purpose = Purpose::Input;
  int32_t port = 0;
  IndexMap view;
  Layout layout;
  int64_t address = 0;
  /// For a load or a store: how the view moves with each enclosing repeat.
  Shape advance = {};
};

TILEC_RECORD(WeightImage, name, layers, view, fill, layout, keeping, per_chip);
TILEC_RECORD(MoveSpec, from, view, to, offsets, fill, reason, advance, to_advance, from_address,
             to_address);
TILEC_RECORD(HostSpec, purpose, port, view, layout, address, advance);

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

namespace tilec::tile {

/// The bytes of a buffer on each tile, or 0 if that is not known.
int64_t bytesOf(mlir::Value buffer);

} // namespace tilec::tile

#endif // TILEC_DIALECT_TILE_IR_TILEOPS_H
