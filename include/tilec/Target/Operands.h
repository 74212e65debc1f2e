#ifndef TILEC_TARGET_OPERANDS_H
#define TILEC_TARGET_OPERANDS_H

#include "tilec/Target/Call.h"

/// Where a call's operands lie, and what a well-formed call is.
namespace tilec {

/// Bytes [begin, end).
struct ByteRange {
  int64_t begin = 0, end = 0;

  int64_t size() const { return end - begin; }
  bool overlaps(const ByteRange &other) const { return begin < other.end && other.begin < end; }
  bool operator==(const ByteRange &) const = default;
};

enum class Access : uint8_t { Read, Write };
std::span<const std::string_view> enumNames(Access);

inline const std::vector<Operand> &operandsOf(const Call &call, Access access) {
  return access == Access::Read ? call.reads : call.writes;
}

/// From an operand's first byte to its last, over all the call's `times`, in the first iteration
/// of any repeat. It includes the operand's `address`. The call must be well formed.
ByteRange extentOf(const Call &call, Access access, size_t index);

/// What `range` covers as it moves by strides[i] in each of counts[i] iterations.
ByteRange sweep(ByteRange range, std::span<const int64_t> strides, std::span<const int64_t> counts);

/// What must divide the operand's address, on every iteration.
int64_t alignmentOf(const Call &call, const Operand &operand);

/// Throws unless the call has the operands, types, sizes and alignment that its kernel needs. Where
/// the operands lie is for Package/Verify.h, so this serves before linking too.
void verify(const Call &call);

} // namespace tilec

#endif // TILEC_TARGET_OPERANDS_H
