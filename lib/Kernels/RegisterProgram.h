#ifndef TILEC_LIB_KERNELS_REGISTERPROGRAM_H
#define TILEC_LIB_KERNELS_REGISTERPROGRAM_H

#include "LaneOps.h"

namespace tilec {

/// One pass over a block of points. Registers are arrays with a value for each point, and are named
/// by the bytes a point that the registers before them take.
struct RegisterStep {
  enum class Kind : uint8_t {
    /// Fills `out` with the bits `immediate`.
    Constant,
    /// The position of loop number `immediate`.
    Index,
    /// Read number `immediate`, as it is or as f32.
    Load,
    LoadFloats,
    /// The same, at the i64 positions args[0].
    Gather,
    /// args[0] to write number `immediate`, as it is or rounded from f32.
    Store,
    StoreFloats,
    /// The same, at the i64 positions args[1].
    Scatter,
    /// From `type` to f32, and back.
    Widen,
    Narrow,
    /// `op`.
    Compute,
    /// `instruction`, a point at a time.
    Evaluate,
  };

  Kind kind = Kind::Constant;
  ScalarType type = ScalarType::F32;
  int32_t out = 0;
  std::array<int32_t, 3> args = {};
  uint64_t immediate = 0;
  LaneOp op = nullptr;
  Instruction instruction;
  std::array<ScalarType, 3> argTypes = {};
};

/// A scalar program as steps on registers. Narrow floats are computed in f32 and rounded after each
/// operation.
struct RegisterProgram {
  /// What depends only on constants runs once, before the first block.
  std::vector<RegisterStep> setup, body;
  int64_t bytesPerPoint = 0;
};

RegisterProgram assignRegisters(const ScalarProgram &program);

} // namespace tilec

#endif // TILEC_LIB_KERNELS_REGISTERPROGRAM_H
