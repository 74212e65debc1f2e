#ifndef TILEC_LIB_SIMULATOR_PHASE_H
#define TILEC_LIB_SIMULATOR_PHASE_H

#include "TileMemory.h"

namespace tilec {

/// The messages between processes, which one phase after another reuses.
struct Mailboxes {
  Communicator::Messages outgoing, incoming;
};

/// An exchange phase as the copies that each tile receives.
///
/// Copying to a tile just before its next calls leaves the bytes in the host's cache for them. That
/// is safe unless the sender's own next calls overwrite the source. Such a copy is *urgent*, and is
/// made before any tile starts its calls.
class Phase {
public:
  /// `overwritten` is what the next step writes on each tile: ascending in both bounds.
  Phase(const Target &target, const ExchangeStep &step, const Shape &repeats,
        const Partition &partition, const TileMemory &memory,
        const TileLists<ByteRange> &overwritten);

  /// The tiles of this process that receive anything, ascending.
  std::span<const int32_t> receivers() const { return parcelsByTile.tiles(); }
  bool hasUrgentCopies() const { return anyUrgent; }

  /// Sends what other processes need, and waits for what this one does.
  void crossProcesses(Mailboxes &mail, std::span<const int64_t> iterations) const;
  /// Makes one tile's urgent copies, or its others.
  void receive(int32_t tile, bool urgent, const Mailboxes &mail,
               std::span<const int64_t> iterations) const;

private:
  struct Copy {
    int64_t from;
    int32_t to, bytes;
  };

  /// The copies of one delivery that come from one process, or go to one.
  struct Parcel {
    const TransferGroup *group = nullptr;
    int peer = 0;
    bool urgent = false;
    /// Where it starts in an outgoing message.
    int64_t offset = 0;
    size_t first = 0, last = 0;
  };

  Parcel incomingFrom(int peer, const Delivery &delivery);
  Parcel outgoingTo(int peer, const Delivery &delivery);
  std::span<const int32_t> tilesOf(int process, std::span<const int32_t> tiles) const;
  void copy(const Parcel &parcel, const std::byte *from, std::byte *to) const;

  const Partition &partition;
  const TileMemory &memory;
  std::vector<Copy> copies;
  std::vector<Parcel> received, sent;
  TileLists<int32_t> parcelsByTile;
  Shape incomingBytes, outgoingBytes;
  bool anyUrgent = false;
};

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_PHASE_H
