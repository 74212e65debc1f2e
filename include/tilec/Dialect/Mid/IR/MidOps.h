#ifndef TILEC_DIALECT_MID_IR_MIDOPS_H
#define TILEC_DIALECT_MID_IR_MIDOPS_H

#include "tilec/Dialect/Graph/IR/GraphOps.h"
#include "tilec/Ops/Rule.h"

namespace tilec {

/// Where a weight, or state, is between its uses.
enum class Residence : uint8_t { Pinned, Spread, Streamed, State };
std::span<const std::string_view> enumNames(Residence);

TILEC_RECORD(Signature, task, stored, finishes);
TILEC_RECORD(Choice, blocks, chunks, grid_order, paired, swap, panel_axis, panel);

inline llvm::hash_code hash_value(const Layout &layout) { return hashOf(layout); }

/// The number of the model's operation that an op serves, or -1.
int32_t originOf(mlir::Operation *op);
void setOrigin(mlir::Operation *op, int32_t origin);

} // namespace tilec

namespace tilec::mid {

bool isPlaced(mlir::Type type);
const Layout &layoutOf(mlir::Value value);
/// The layout of one of `count` tensors, of which a value is one or a stack.
Layout rowLayoutOf(mlir::Value value, size_t count);
mlir::RankedTensorType placedType(mlir::MLIRContext *context, const Layout &layout);

} // namespace tilec::mid

#include "tilec/Dialect/Mid/IR/dialect-decls.inc"
#define GET_ATTRDEF_CLASSES
#include "tilec/Dialect/Mid/IR/attrdef-decls.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/Mid/IR/op-decls.inc"

#endif // TILEC_DIALECT_MID_IR_MIDOPS_H
