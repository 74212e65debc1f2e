#ifndef TILEC_LIB_SIMULATOR_TILEMEMORY_H
#define TILEC_LIB_SIMULATOR_TILEMEMORY_H

#include "Footprint.h"
#include "Partition.h"
#include "tilec/Kernels/Run.h"
#include "tilec/Package/Package.h"

namespace tilec {

/// Fills the bytes with NaNs and large numbers of every type. `phase` is a multiple of 4 if they
/// start on one.
void writeGarbage(std::span<std::byte> bytes, int64_t phase);

/// The memories of this process's tiles, one after another in a mapping that starts as zeros.
class TileMemory {
public:
  /// `footprint` covers all that will ever be touched. Throws if the host cannot hold it.
  TileMemory(const Partition &partition, const Footprint &footprint, int64_t weightBytes);
  TileMemory(const TileMemory &) = delete;
  TileMemory &operator=(const TileMemory &) = delete;
  ~TileMemory();

  std::byte *start() const { return mapping; }
  int64_t offsetOf(int32_t tile, int64_t address) const {
    return (tile - partition.begin) * hull.size() + (address - hull.begin);
  }
  std::byte *at(int32_t tile, int64_t address) const { return mapping + offsetOf(tile, address); }
  TileBytes of(int32_t tile) const { return {at(tile, hull.begin), hull.begin, hull.size()}; }

  /// Has the system map these pages now, in runs, which is cheaper than a fault for each.
  void populate(const Footprint &footprint) const;
  /// Those without a section are left as they are.
  void loadResidents(const Package &package, std::span<const Resident> residents) const;
  /// Overwrites the footprint, but for weights and state, with garbage.
  void fillWithGarbage(const Footprint &footprint, const Executable &executable) const;

private:
  void forEachTile(const Footprint &footprint, const std::function<void(int32_t)> &body) const;

  Partition partition;
  ByteRange hull;
  size_t length = 0;
  std::byte *mapping = nullptr;
};

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_TILEMEMORY_H
