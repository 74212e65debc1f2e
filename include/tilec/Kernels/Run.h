#ifndef TILEC_KERNELS_RUN_H
#define TILEC_KERNELS_RUN_H

#include "tilec/Target/Call.h"

#include <cstddef>
#include <memory>
#include <stop_token>

namespace tilec {

/// One tile's memory: `bytes[0]` is the byte at address `base`.
struct TileBytes {
  std::byte *bytes = nullptr;
  int64_t base = 0;
  /// How far on the next tile lies, which is likely to run the same call next. Only a hint.
  int64_t nextTile = 0;
};

class LoopNest;

/// A call that is ready to run on any tile, and on several threads at once.
class PreparedCall {
public:
  /// `call` must be verified and linked, and must outlive this. Running checks no address.
  explicit PreparedCall(const Call &call);

  /// Runs all the call's `times`. `iterations` has one entry for each enclosing repeat, outermost
  /// first. Touches no byte outside the operands. Throws soon after a stop is requested.
  void run(TileBytes memory, std::span<const int64_t> iterations,
           const std::stop_token &stop = {}) const;

private:
  const Call *call;
  std::shared_ptr<const LoopNest> nest;
};

} // namespace tilec

#endif // TILEC_KERNELS_RUN_H
