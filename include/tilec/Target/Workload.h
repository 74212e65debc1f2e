#ifndef TILEC_TARGET_WORKLOAD_H
#define TILEC_TARGET_WORKLOAD_H

#include "tilec/Target/Call.h"

/// A call in the terms of its cycle formula, where those are not simply its fields.
namespace tilec {

// clang-format off
enum class OpClass : uint8_t {
  Simple, MinMax, Select, Exp, Log, Sigmoid, Sqrt, Divide, Erf, Trig, Other,
};
// clang-format on
std::span<const std::string_view> enumNames(OpClass);

struct PricedOp {
  OpClass kind = OpClass::Simple;
  /// f16, f32, i32 or i64.
  ScalarType type = ScalarType::F32;

  bool operator==(const PricedOp &) const = default;
};

/// The type in which the machine computes on values that are stored as `type`.
ScalarType pricedType(ScalarType type);

/// One for each instruction but inputs and constants.
std::vector<PricedOp> pricedOps(const ScalarProgram &program);

GemmMode modeOf(const Call &gemm);

} // namespace tilec

#endif // TILEC_TARGET_WORKLOAD_H
