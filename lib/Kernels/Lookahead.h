#ifndef TILEC_LIB_KERNELS_LOOKAHEAD_H
#define TILEC_LIB_KERNELS_LOOKAHEAD_H

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace tilec {

/// Fetches memory into the host's cache a little at a time, behind arithmetic. A tile's operands
/// are small and cold, so the host's own prefetcher would hardly get going on them.
class Lookahead {
public:
  /// Prefetching never faults, so the run may lie anywhere.
  void add(uintptr_t begin, int64_t bytes) {
    runs[count++] = {begin, begin + bytes};
    lines += bytes / lineBytes + 1;
  }

  /// After this, that many steps fetch everything.
  void spreadOver(int64_t steps) { linesAStep = lines / std::max<int64_t>(steps, 1) + 1; }

  void step() {
    if (current == count)
      return;
    auto &[next, end] = runs[current];
    for (int64_t line = 0; line < linesAStep; ++line, next += lineBytes)
      __builtin_prefetch(reinterpret_cast<const void *>(next), /*rw=*/0, /*locality=*/2);
    current += next >= end;
  }

private:
  static constexpr int64_t lineBytes = 64;
  struct Run {
    uintptr_t next, end;
  };

  std::array<Run, 3> runs = {};
  size_t count = 0, current = 0;
  int64_t lines = 0, linesAStep = 0;
};

} // namespace tilec

#endif // TILEC_LIB_KERNELS_LOOKAHEAD_H
