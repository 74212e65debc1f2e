#ifndef TILEC_LIB_TARGET_KERNELS_DEFINITIONS_H
#define TILEC_LIB_TARGET_KERNELS_DEFINITIONS_H

#include "tilec/Target/KernelDefinition.h"

/// The kernels' definitions, and what they are written with.
namespace tilec::kernels {

extern const KernelDefinition &gemm, &map, &loop, &gelu, &softmax, &norm, &reduceParts, &reduceRows,
    &cast, &castPanel, &copy, &copyStrided, &transpose, &fill, &gather;

/// A kernel whose operands all have a form, from which their reach and their strides' rules follow.
class RegularKernel : public KernelDefinition {
public:
  void checkStrides(const Call &call, Access access, size_t index) const override;
  ByteRange reach(const Call &call, Access access, size_t index) const final;
  std::optional<OperandForm> form(const Call &call, Access access, size_t index) const final {
    return formOf(call, operandsOf(call, access).at(index), access == Access::Write, index);
  }

protected:
  virtual OperandForm formOf(const Call &call, const Operand &operand, bool isWrite,
                             size_t index) const = 0;
};

/// Addresses and pitches are multiples of this, but for a few kernels.
constexpr int64_t wordBytes = 8;
/// A row of a panel in left order.
constexpr int64_t panelRowBytes = 32;

inline OperandForm contiguous(int64_t bytes) { return {bytes}; }
inline OperandForm rowsOf(int64_t count, int64_t bytes) { return {bytes, 1, {count, 1}}; }
inline OperandForm columnOf(const Call &call, const Operand &operand) {
  return {sizeOf(operand.type), 1, {call.rows, 1}, true};
}
inline int64_t rowBytes(const Call &call, const Operand &operand) {
  return call.width * sizeOf(operand.type);
}
/// Row-major or in left order, as the number of strides says.
OperandForm matrixOf(const Call &call, const Operand &operand);

using Types = std::vector<ScalarType>;
Types typesOf(const std::vector<Operand> &operands);

/// The types of a call's operands.
struct Signature {
  /// `in` is i8 if the call reads nothing.
  explicit Signature(const Call &call);

  bool isUnary() const { return reads.size() == 1 && writes.size() == 1; }
  /// The row kernels compute on these two only.
  bool isF16OrF32() const { return in == ScalarType::F16 || in == ScalarType::F32; }
  /// How many reads there are, apart from the i32 scale that may end those of a kernel on f8.
  size_t readsWithoutScale() const;
  /// Throws, giving the types, unless `holds`.
  void require(bool holds) const;

  Types reads, writes;
  ScalarType in, out;
};

void checkMultiple(std::string_view what, int64_t value, int64_t unit);
/// The call's `bytes` must be a positive multiple of `unit`.
void checkBytes(const Call &call, int64_t unit);
/// The call's `scale` must be one that this many f8 factors can have together.
void checkScale(const Call &call, int64_t factors);
void requireCounter(const Call &call);
/// Each stride that is used at all must be a multiple of `unit`.
void checkSteps(std::span<const int64_t> strides, std::span<const int64_t> counts, int64_t unit);

/// Work is dealt to six workers, and takes as long as the one with most.
constexpr int64_t wholeRounds(int64_t items) { return 6 * ceilDiv(items, 6); }
/// The values of a priced type that one instruction computes on.
constexpr int64_t lanes(ScalarType type) {
  return type == ScalarType::F16 ? 4 : type == ScalarType::F32 ? 2 : 1;
}
/// An offset, into a buffer or into nothing yet, is below any real address.
inline bool isPlaced(const Target &target, const Operand &operand) {
  return operand.buffer < 0 && operand.address >= target.memoryBase;
}

/// The name that the cycle formulas have for a type in memory.
std::string_view storedName(ScalarType type);
std::string matrixArguments(const Call &call);
std::string typedMatrixArguments(const Call &call, std::string_view type);

} // namespace tilec::kernels

#endif // TILEC_LIB_TARGET_KERNELS_DEFINITIONS_H
