#ifndef TILEC_KERNELS_LOOPNEST_H
#define TILEC_KERNELS_LOOPNEST_H

#include "tilec/Target/Call.h"

#include <cstddef>
#include <memory>
#include <stop_token>

namespace tilec {

/// A scalar program over a loop nest, interpreted a block of parallel points at a time.
class LoopNest {
public:
  /// Takes the program, loops, types, strides and positions of a Map or Loop call.
  explicit LoopNest(const Call &call);
  LoopNest(const LoopNest &) = delete;
  LoopNest &operator=(const LoopNest &) = delete;
  ~LoopNest();

  /// `operands` holds the reads, then the writes. `counters` holds what `Opcode::Index` adds for
  /// each loop; missing entries are 0. Several threads may run one nest.
  void run(std::span<std::byte *const> operands, std::span<const int64_t> counters = {},
           const std::stop_token &stop = {}) const;

private:
  struct Plan;
  std::unique_ptr<const Plan> plan;
};

} // namespace tilec

#endif // TILEC_KERNELS_LOOPNEST_H
