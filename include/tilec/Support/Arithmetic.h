#ifndef TILEC_SUPPORT_ARITHMETIC_H
#define TILEC_SUPPORT_ARITHMETIC_H

#include "tilec/Support/Error.h"

#include <cstdint>
#include <span>
#include <vector>

namespace tilec {

using Shape = std::vector<int64_t>;

/// For a ≥ 0 and b > 0.
constexpr int64_t ceilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t roundUp(int64_t a, int64_t b) { return ceilDiv(a, b) * b; }
/// For any a, and b > 0.
constexpr int64_t floorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0); }

inline int64_t checkedMul(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result))
    fail("the size {} × {} is past the 64-bit limit", a, b);
  return result;
}

inline int64_t checkedAdd(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_add_overflow(a, b, &result))
    fail("the size {} + {} is past the 64-bit limit", a, b);
  return result;
}

/// Both bounds are allowed. `what` names the value in the error, as in "its rank".
inline void checkRange(std::string_view what, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most)
    fail("{} is {}, and must be from {} to {}", what, value, least, most);
}

inline int64_t product(std::span<const int64_t> extents) {
  int64_t result = 1;
  for (int64_t extent : extents)
    result = checkedMul(result, extent);
  return result;
}

/// 0, 1, … count - 1
inline Shape firstIntegers(size_t count) {
  Shape values(count);
  for (size_t i = 0; i < count; ++i)
    values[i] = int64_t(i);
  return values;
}

/// How far something with these strides has moved.
inline int64_t advanced(std::span<const int64_t> strides, std::span<const int64_t> iterations) {
  int64_t distance = 0;
  for (size_t loop = 0; loop < strides.size(); ++loop)
    distance += strides[loop] * iterations[loop];
  return distance;
}

/// Steps an odometer, last axis first. Returns false when it has been all the way round.
inline bool nextPosition(std::span<int64_t> position, std::span<const int64_t> counts) {
  for (size_t axis = position.size(); axis-- > 0; position[axis] = 0)
    if (++position[axis] < counts[axis])
      return true;
  return false;
}

/// In elements.
inline Shape rowMajorStrides(std::span<const int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = checkedMul(strides[axis], shape[axis]);
  return strides;
}

} // namespace tilec

#endif // TILEC_SUPPORT_ARITHMETIC_H
