#ifndef TILEC_TARGET_ELEMENTS_H
#define TILEC_TARGET_ELEMENTS_H

#include "tilec/Target/Operands.h"
#include "tilec/Target/Target.h"

#include <algorithm>
#include <bit>

namespace tilec {

/// Numbers the memory elements (banks) of a tile, from address 0.
class ElementMap {
public:
  /// What `verify` allows a target.
  static constexpr int64_t mostElements = 256;

  explicit ElementMap(const Target &target)
      : boundary(target.region1Base), limit(target.memoryLimit),
        shift0(std::countr_zero(static_cast<uint64_t>(target.region0Element))),
        shift1(std::countr_zero(static_cast<uint64_t>(target.region1Element))) {}

  int64_t indexOf(int64_t address) const {
    return address < boundary ? address >> shift0
                              : (boundary >> shift0) + ((address - boundary) >> shift1);
  }

  int64_t count() const { return indexOf(limit - 1) + 1; }

  bool share(const ByteRange &a, const ByteRange &b) const {
    return indexOf(a.begin) <= indexOf(b.end - 1) && indexOf(b.begin) <= indexOf(a.end - 1);
  }

  /// Calls visit(element, bytes) for each element that the range touches.
  template <typename Visit> void split(ByteRange range, const Visit &visit) const {
    while (range.begin < range.end) {
      int shift = range.begin < boundary ? shift0 : shift1;
      int64_t end = std::min(range.end, ((range.begin >> shift) + 1) << shift);
      visit(indexOf(range.begin), end - range.begin);
      range.begin = end;
    }
  }

private:
  int64_t boundary, limit;
  int shift0, shift1;
};

} // namespace tilec

#endif // TILEC_TARGET_ELEMENTS_H
