#ifndef TILEC_LIB_SIMULATOR_STATE_H
#define TILEC_LIB_SIMULATOR_STATE_H

#include "Host.h"
#include "tilec/Formats/StoredTensor.h"

namespace tilec {

/// The host's access, between runs, to the state on the tiles. It costs no modelled cycles.
class State {
public:
  explicit State(const Host &host);

  /// These three are as in `Simulator`.
  std::vector<StoredTensor> read() const;
  void write(std::span<const StoredTensor> tensors) const;
  void reset() const;

  /// Calls `run`, and puts the state back as it was if that throws.
  void undoOnFailure(const std::function<void()> &run);

private:
  std::vector<Tensor> inOrder(std::span<const StoredTensor> tensors) const;

  const Host &host;
  std::vector<Port> ports;
  /// A group for each tensor, with the addresses that its runs have on the tiles.
  HostStep layout;
  std::vector<Resident> residents;
  /// What this process holds of the residents, and room for a copy of it all.
  std::vector<std::span<std::byte>> pieces;
  std::vector<std::byte> backup;
};

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_STATE_H
