#include "Copies.h"

#include "Phases.h"

#include <utility>

namespace tilec::schedule {

void appendTiles(std::vector<int32_t> &list, std::span<const int32_t> tiles, int64_t offset) {
  for (int32_t tile : tiles)
    list.push_back(static_cast<int32_t>(tile + offset));
}

TransferGroup emptyLike(const TransferGroup &group) {
  return {group.origin,        group.reason,
          group.sourceBuffer,  group.destinationBuffer,
          group.sourceAdvance, group.destinationAdvance};
}

void appendTransfers(TransferGroup &group, const TransferGroup &original, int64_t tileOffset,
                     int64_t sourceOffset, int64_t destinationOffset) {
  auto firstSet = static_cast<int32_t>(group.receiverStarts.size()) - 1;
  for (Transfer transfer : original.transfers) {
    transfer.sender += static_cast<int32_t>(tileOffset);
    transfer.source += static_cast<int32_t>(sourceOffset);
    transfer.destination += static_cast<int32_t>(destinationOffset);
    transfer.receivers += firstSet;
    group.transfers.push_back(transfer);
  }
  for (int32_t start : std::span(original.receiverStarts).subspan(1))
    group.receiverStarts.push_back(start + static_cast<int32_t>(group.receiverTiles.size()));
  appendTiles(group.receiverTiles, original.receiverTiles, tileOffset);
}

bool dropPairing(Executable &executable, int64_t chips) {
  if (chips == 1 || executable.target.tiles % 2 == 0)
    return false;
  bool anyInExecutable = false;
  for (Program &program : executable.programs) {
    bool any = false;
    for (Step &step : program.steps)
      if (auto *phase = std::get_if<ExchangeStep>(&step))
        for (TransferGroup &group : phase->groups)
          for (Transfer &transfer : group.transfers)
            any |= std::exchange(transfer.paired, false);
    if (any)
      dropTimetables(program);
    anyInExecutable |= any;
  }
  return anyInExecutable;
}

} // namespace tilec::schedule
