#ifndef TILEC_LIB_SIMULATOR_STATE_H
#define TILEC_LIB_SIMULATOR_STATE_H

#include "Spills.h"
#include "tilec/Formats/StoredTensor.h"

namespace tilec {

/// The host's access, between runs, to the state on the tiles and in spills. It costs no modelled
/// cycles.
class State {
public:
  State(const Host &host, Spills &spills);

  /// These three are as in `Simulator`.
  std::vector<StoredTensor> read() const;
  void write(std::span<const StoredTensor> tensors) const;
  void reset() const;

  /// Calls `run`, and puts the state back as it was if that throws.
  void undoOnFailure(const std::function<void()> &run);

private:
  std::vector<Tensor> inOrder(std::span<const StoredTensor> tensors) const;

  /// The run of a tensor that lies in a spill.
  std::byte *spilledRunOf(const StateTensor &tensor) const;

  const Host &host;
  Spills &spills;
  std::vector<Port> ports;
  /// A group for each tensor. It has its runs, with their addresses, if it lies on the tiles.
  HostStep layout;
  std::vector<Resident> residents;
  /// What this process holds of the residents, and room for a copy of each.
  std::vector<std::span<std::byte>> pieces;
  std::vector<std::vector<std::byte>> backup;
};

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_STATE_H
