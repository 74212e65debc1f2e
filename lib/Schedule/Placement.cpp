#include "Placement.h"

namespace tilec::schedule {

Placement::Placement(const Executable &executable, const Program &program)
    : buffers(program.buffers), pieces(buffers.size()) {
  for (size_t buffer = 0; buffer < buffers.size(); ++buffer) {
    if (buffers[buffer].resident < 0)
      continue;
    const Resident &resident = executable.residents[buffers[buffer].resident];
    if (resident.addresses.size() != resident.tiles.size())
      fail("the resident '{}' has {} pieces and {} addresses", resident.name, resident.tiles.size(),
           resident.addresses.size());
    pieces[buffer].assign(executable.target.totalTiles(), -1);
    for (size_t piece = 0; piece < resident.tiles.size(); ++piece)
      pieces[buffer][resident.tiles[piece]] = resident.addresses[piece];
  }
}

int64_t Placement::transientBaseOf(int32_t buffer) const {
  if (isResident(buffer))
    fail("'{}' is resident, and cannot be written", buffers[buffer].name);
  if (buffers[buffer].address < 0)
    fail("'{}' is used, but has no address", buffers[buffer].name);
  return buffers[buffer].address;
}

} // namespace tilec::schedule
