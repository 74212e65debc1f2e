#ifndef TILEC_ALLOCATOR_PROBLEM_H
#define TILEC_ALLOCATOR_PROBLEM_H

#include <cstdint>
#include <span>
#include <vector>

namespace tilec::allocator {

/// Bounds every address and the sum of all sizes, so that the solvers' arithmetic cannot overflow.
constexpr int64_t addressLimit = int64_t{1} << 56;

/// The addresses [begin, end).
struct AddressRange {
  int64_t begin = 0;
  int64_t end = addressLimit;

  bool holds(int64_t address, int64_t size) const {
    return begin <= address && address <= end - size;
  }
  bool meets(int64_t address, int64_t size) const {
    return address < end && begin < address + size;
  }
};

struct Buffer {
  /// Live over the steps [birth, death). Buffers that are live together share no byte.
  int64_t birth = 0;
  int64_t death = 0;
  int64_t size = 0;
  /// A power of two.
  int64_t alignment = 1;
  AddressRange allowed;
  AddressRange preferred;
  /// The penalty for not lying wholly in `preferred`.
  int64_t preferenceWeight = 0;
};

/// Two different buffers, by index, that are to share no memory element.
struct Separation {
  int32_t first = 0;
  int32_t second = 0;
  /// The penalty if they do share one. A required separation has no use for it.
  int64_t weight = 1;
};

/// Memory elements (banks), which are counted both ways from `boundary`.
struct Elements {
  int64_t boundary = 0x80000;
  int64_t bytesBelow = 0x4000;
  int64_t bytesAbove = 0x8000;

  /// The element that holds `address`.
  AddressRange around(int64_t address) const;
  /// The whole elements that `size` > 0 bytes at `address` touch.
  AddressRange touchedBy(int64_t address, int64_t size) const;
};

struct Problem {
  std::vector<Buffer> buffers;
  std::vector<Separation> required;
  std::vector<Separation> wished;
  /// Buffers are packed downward from `arena.end`. `arena.begin` is the lowest usable address.
  AddressRange arena;
  Elements elements;
};

/// A solution that does not fit breaks lower bounds only: the arena's, or those of `allowed`
/// ranges. Its addresses may then be negative.
struct Solution {
  /// One for each buffer.
  std::vector<int64_t> addresses;
  /// The bytes from the lowest buffer to `arena.end`.
  int64_t extent = 0;
  /// The most that a buffer lies below its lower bound.
  int64_t shortfall = 0;
  /// The summed weights of the preferences and wishes that are not met.
  int64_t penalty = 0;

  bool fits() const { return shortfall == 0; }
};

/// Throws, naming the buffer, if the problem is malformed or past a limit.
void verify(const Problem &problem);

bool shareElement(const Problem &problem, std::span<const int64_t> addresses, Separation pair);

/// The solution with these addresses: works out its extent, shortfall and penalty.
Solution measure(const Problem &problem, std::vector<int64_t> addresses);

/// The most bytes that are live at one step: no solution has a smaller extent.
int64_t peakLiveBytes(const Problem &problem);

} // namespace tilec::allocator

#endif // TILEC_ALLOCATOR_PROBLEM_H
