#include "Placement.h"

#include <limits>
#include <utility>

namespace tilec::schedule {
namespace {

/// Only a plan that is far from fitting can pass 32 bits, and it is only reported on.
int32_t transferAddress(int64_t base, int32_t offset, int32_t bytes) {
  int64_t highest = std::numeric_limits<int32_t>::max() - bytes;
  return static_cast<int32_t>(std::min(base + offset, highest));
}

} // namespace

Placement::Placement(const Executable &executable, const Program &program)
    : residents(executable.residents), buffers(program.buffers), pieces(buffers.size()) {
  std::vector<bool> isNamed(residents.size());
  for (size_t buffer = 0; buffer < buffers.size(); ++buffer) {
    if (buffers[buffer].resident < 0)
      continue;
    const Resident &resident = executable.residents[buffers[buffer].resident];
    if (resident.addresses.size() != resident.tiles.size())
      fail("the resident '{}' has {} pieces and {} addresses", resident.name, resident.tiles.size(),
           resident.addresses.size());
    // Hazards are found buffer by buffer, so those between two names would be missed.
    if (resident.isState && isNamed[buffers[buffer].resident])
      fail("the state '{}' has two buffers in one program", resident.name);
    isNamed[buffers[buffer].resident] = true;
    pieces[buffer].assign(executable.target.totalTiles(), -1);
    for (size_t piece = 0; piece < resident.tiles.size(); ++piece)
      pieces[buffer][resident.tiles[piece]] = resident.addresses[piece];
  }
}

int64_t Placement::writableBaseOf(int32_t buffer, std::span<const int32_t> tiles) const {
  if (!isResident(buffer)) {
    if (buffers[buffer].address < 0)
      fail("'{}' is used, but has no address", buffers[buffer].name);
    return buffers[buffer].address;
  }
  const Resident &resident = residents[buffers[buffer].resident];
  if (!resident.isState || !resident.pinned)
    fail("'{}' is resident, and cannot be written", buffers[buffer].name);
  int64_t base = 0;
  for (int32_t tile : tiles)
    base = baseOf(buffer, tile);
  return base;
}

void link(ExchangeStep &step, const Placement &placement) {
  for (TransferGroup &group : step.groups) {
    int32_t source = std::exchange(group.sourceBuffer, -1);
    int64_t destination =
        placement.writableBaseOf(std::exchange(group.destinationBuffer, -1), group.receiverTiles);
    for (Transfer &transfer : group.transfers) {
      transfer.source = transferAddress(placement.baseOf(source, transfer.sender), transfer.source,
                                        transfer.bytes);
      transfer.destination = transferAddress(destination, transfer.destination, transfer.bytes);
    }
  }
}

} // namespace tilec::schedule
