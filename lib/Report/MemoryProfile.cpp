#include "MemoryProfile.h"

#include "LiveBuffers.h"
#include "tilec/Package/Spills.h"

#include <algorithm>
#include <numeric>

namespace tilec::report {
namespace {

/// Both the residents and the arena start and end on a multiple of this.
constexpr int64_t areaAlignment = 32;

/// The residents of every tile hang from one ceiling. This is how far down each tile's reach.
Shape residentDepths(const Executable &executable) {
  int64_t ceiling = 0;
  for (const Resident &resident : executable.residents)
    for (int64_t address : resident.addresses)
      ceiling = std::max(ceiling, roundUp(address + resident.bytes, areaAlignment));
  Shape depths(executable.target.totalTiles());
  for (const Resident &resident : executable.residents) {
    for (size_t piece = 0; piece < resident.addresses.size(); ++piece) {
      int64_t &depth = depths[resident.tiles[piece]];
      depth = std::max(depth, ceiling - resident.addresses[piece]);
    }
  }
  return depths;
}

} // namespace

// The arena hangs from the end of memory. In a rejected plan that lies whole elements further up.
int64_t arenaBytesOf(const Target &target, const Program &program) {
  std::vector<const Buffer *> buffers = placedBuffers(program);
  if (buffers.empty())
    return target.memoryLimit % areaAlignment;
  int64_t excess = 0;
  for (const Buffer *buffer : buffers)
    excess = std::max(excess, buffer->address + buffer->bytes - target.memoryLimit);
  return target.memoryLimit + roundUp(excess, target.region1Element) - buffers.front()->address;
}

MemoryProfile profileMemory(const Executable &executable) {
  const Target &target = executable.target;
  MemoryProfile profile;
  for (const Program &program : executable.programs) {
    profile.reserved = std::ranges::max(profile.reserved, reservedBytes(target, program), {},
                                        &ReservedBytes::floor);
    profile.arenaBytes = std::max(profile.arenaBytes, arenaBytesOf(target, program));
  }
  profile.weightBytes = residentBytesByTile(executable);
  profile.stateBytes = stateBytesByTile(executable);
  profile.totalResidentBytes = std::reduce(profile.weightBytes.begin(), profile.weightBytes.end());
  profile.totalStateBytes = std::reduce(profile.stateBytes.begin(), profile.stateBytes.end(),
                                        spilledStateBytes(executable));

  Shape &resident = profile.residentBytes = residentDepths(executable);
  profile.fullestTile = static_cast<int32_t>(std::ranges::max_element(resident) - resident.begin());
  for (int64_t &bytes : resident)
    bytes = roundUp(bytes, areaAlignment);
  profile.peakTileBytes = profile.reserved.floor - target.memoryBase +
                          resident[profile.fullestTile] + profile.arenaBytes;
  return profile;
}

MemoryProfile profileMemory(const Target &target, const MemoryEstimate &estimate) {
  int64_t tiles = target.totalTiles(), resident = estimate.weightBytes + estimate.stateBytes;
  return {.reserved = {.code = estimate.codeBytes, .tables = estimate.tableBytes},
          .arenaBytes = estimate.transientBytes,
          .residentBytes = Shape(tiles, resident),
          .weightBytes = Shape(tiles, estimate.weightBytes),
          .stateBytes = Shape(tiles, estimate.stateBytes),
          .totalResidentBytes = estimate.weightBytes * tiles,
          .totalStateBytes = estimate.stateBytes * tiles,
          .peakTileBytes = target.runtimeBytes + estimate.codeBytes + estimate.tableBytes +
                           resident + estimate.transientBytes};
}

} // namespace tilec::report
