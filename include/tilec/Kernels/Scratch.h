#ifndef TILEC_KERNELS_SCRATCH_H
#define TILEC_KERNELS_SCRATCH_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tilec {

/// Working memory that starts on a cache line and only grows. Declare it `thread_local`.
class Scratch {
public:
  /// The contents are unspecified, and valid until the next call.
  template <typename T> T *get(int64_t count) {
    size_t needed = static_cast<size_t>(count) * sizeof(T) / sizeof(Line) + 1;
    if (lines.size() < needed)
      lines.resize(needed);
    return reinterpret_cast<T *>(lines.data());
  }

private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> lines;
};

} // namespace tilec

#endif // TILEC_KERNELS_SCRATCH_H
