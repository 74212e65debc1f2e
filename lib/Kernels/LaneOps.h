#ifndef TILEC_LIB_KERNELS_LANEOPS_H
#define TILEC_LIB_KERNELS_LANEOPS_H

#include "tilec/Scalar/ScalarProgram.h"

#include <cstddef>

/// Scalar operations over arrays. Each look-up gives null for an operation that has no fast form.
namespace tilec {

struct Lanes {
  std::byte *out;
  const std::byte *a, *b, *c;
  int64_t count;
  uint64_t immediate;
};
using LaneOp = void (*)(const Lanes &);

/// On f32, for a result that will be rounded to `type`. These work on whole vectors, so the arrays
/// must be padded to a multiple of 16 values.
LaneOp floatOp(Opcode opcode, ScalarType type);

LaneOp integerOp(Opcode opcode, ScalarType type);
/// For f32 and integers. The outcomes are in `Lanes::immediate`.
LaneOp compareOp(ScalarType type, bool asUnsigned);
LaneOp selectOp(ScalarType type);
/// Among f32 and integers.
LaneOp convertOp(ScalarType from, ScalarType to, bool asUnsigned);

/// Calls `action` with a zero of the signed integer that is as wide as `type`.
template <typename Action> auto withIntegerOf(ScalarType type, Action action) {
  switch (sizeOf(type)) {
  case 1:
    return action(int8_t());
  case 2:
    return action(int16_t());
  case 4:
    return action(int32_t());
  default:
    return action(int64_t());
  }
}

} // namespace tilec

#endif // TILEC_LIB_KERNELS_LANEOPS_H
