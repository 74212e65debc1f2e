#ifndef TILEC_TARGET_TRANSFER_H
#define TILEC_TARGET_TRANSFER_H

#include "tilec/Target/Operands.h"

namespace tilec {

enum class Reason : uint8_t { Inputs, Layout, PartialSums, Weights };
std::span<const std::string_view> enumNames(Reason);

/// One run, which lands at the same address on each receiver.
struct Transfer {
  int32_t sender = 0;
  int32_t source = 0, destination = 0;
  int32_t bytes = 0;
  /// An index into the group's receiver sets.
  int32_t receivers = 0;
  bool paired = false;
  /// The cycle of its phase at which it is sent, or -1 if the phase has no timetable.
  int32_t start = -1;

  bool operator==(const Transfer &) const = default;
};

/// The transfers that move one value.
struct TransferGroup {
  int32_t origin = -1;
  Reason reason = Reason::Inputs;
  /// As `Operand::buffer`. The destination is transient, or state.
  int32_t sourceBuffer = -1, destinationBuffer = -1;
  Shape sourceAdvance, destinationAdvance;
  std::vector<Transfer> transfers;
  /// Set s is receiverTiles[receiverStarts[s] .. receiverStarts[s + 1]), ascending.
  std::vector<int32_t> receiverStarts = {0}, receiverTiles;

  std::span<const int32_t> receiverSet(int32_t set) const {
    return {receiverTiles.data() + receiverStarts[set],
            receiverTiles.data() + receiverStarts[set + 1]};
  }
  std::span<const int32_t> receiversOf(const Transfer &transfer) const {
    return receiverSet(transfer.receivers);
  }
};

inline ByteRange sourceOf(const Transfer &transfer) {
  return {transfer.source, int64_t{transfer.source} + transfer.bytes};
}
inline ByteRange destinationOf(const Transfer &transfer) {
  return {transfer.destination, int64_t{transfer.destination} + transfer.bytes};
}

} // namespace tilec

#endif // TILEC_TARGET_TRANSFER_H
