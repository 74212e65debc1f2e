#ifndef TILEC_LIB_SIMULATOR_PARTITION_H
#define TILEC_LIB_SIMULATOR_PARTITION_H

#include "tilec/Simulator/Communicator.h"
#include "tilec/Support/Arithmetic.h"
#include "tilec/Target/Target.h"

namespace tilec {

/// Which process simulates which tiles: each has a run of whole chips, which may be empty.
class Partition {
public:
  Partition(const Target &target, Communicator *communicator)
      : communicator(communicator), rank(communicator ? communicator->rank() : 0),
        ranks(communicator ? communicator->size() : 1), chips(target.chips), tiles(target.tiles),
        begin(firstTileOf(rank)), end(firstTileOf(rank + 1)) {}

  int32_t firstTileOf(int process) const {
    return static_cast<int32_t>(ceilDiv(process * chips, ranks) * tiles);
  }
  int rankOf(int32_t tile) const { return static_cast<int>(tile / tiles * ranks / chips); }
  bool isLocal(int32_t tile) const { return begin <= tile && tile < end; }

  Communicator *const communicator;
  const int rank, ranks;
  const int64_t chips, tiles;
  /// This process's tiles.
  const int32_t begin, end;
};

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_PARTITION_H
