#include "Placement.h"

namespace tilec::schedule {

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

} // namespace tilec::schedule
