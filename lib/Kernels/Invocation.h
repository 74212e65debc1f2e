#ifndef TILEC_LIB_KERNELS_INVOCATION_H
#define TILEC_LIB_KERNELS_INVOCATION_H

#include "tilec/Kernels/Block.h"
#include "tilec/Target/Call.h"

namespace tilec {

/// One run of a call's kernel, with its addresses and counters worked out.
struct Invocation {
  const Call &call;
  /// The reads, then the writes.
  std::span<std::byte *const> operands;
  std::span<const int64_t> counters;
  /// As in `TileBytes`.
  int64_t nextTile = 0;

  /// The operand's first stride, if it has one, separates the rows.
  Block read(size_t index) const { return rowsOf(call.reads[index], operands[index]); }
  Block write(size_t index) const {
    return rowsOf(call.writes[index], operands[call.reads.size() + index]);
  }

  /// The call's scale plus read number `index`, if there is one. Memory may hold anything, so the
  /// sum is clamped to what this many f8 factors can have.
  int scale(size_t index, int64_t factors = 1) const;

private:
  static Block rowsOf(const Operand &operand, std::byte *data) {
    return Block::ofRows(data, operand.type, operand.strides.empty() ? 0 : operand.strides[0]);
  }
};

void runGemm(const Invocation &invocation);

void runGelu(const Invocation &invocation);
void runSoftmax(const Invocation &invocation);
void runNorm(const Invocation &invocation);
void runCast(const Invocation &invocation);
void runCastPanel(const Invocation &invocation);

} // namespace tilec

#endif // TILEC_LIB_KERNELS_INVOCATION_H
