#ifndef TILEC_LIB_SCHEDULE_FOOTPRINT_H
#define TILEC_LIB_SCHEDULE_FOOTPRINT_H

#include "Pattern.h"

#include "tilec/Package/Program.h"

/// The bytes of a buffer that a call or a transfer group touches, in a repeat's first iteration.
namespace tilec::schedule {

/// A copy, a transpose or a fill.
bool isLocalCopy(const Call &call);

/// One operand of a call, the same on all its tiles.
struct Footprint {
  int32_t buffer;
  Access access;
  Pattern bytes;
  /// Whether the call touches all of `bytes`. Otherwise it touches no more than those.
  bool exact;
  /// Refers to the call.
  std::span<const int64_t> advance;
};

Footprint footprintOf(const Call &call, Access access, size_t index);
/// Of all operands. A gemm that accumulates also reads its output.
std::vector<Footprint> footprintsOf(const Call &call);

/// What a group reads or writes, on each tile.
class TileRuns {
public:
  TileRuns(const TransferGroup &group, Access access);

  /// No tile from this one up has runs.
  int32_t tileLimit() const { return static_cast<int32_t>(starts.size()) - 1; }
  std::span<const ByteRange> on(int32_t tile) const {
    if (tile >= tileLimit())
      return {};
    return {runs.data() + starts[tile], runs.data() + starts[tile + 1]};
  }

private:
  TileRuns() = default;
  /// Takes what `TileLists` does.
  template <typename Enumerate> static TileRuns collect(int64_t keys, const Enumerate &enumerate);

  std::vector<size_t> starts = {0};
  Runs runs;
};

/// `a - b`, without trailing zeros: empty if the two advance alike.
Shape relativeAdvance(std::span<const int64_t> a, std::span<const int64_t> b);
bool advances(std::span<const int64_t> advance);

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_FOOTPRINT_H
