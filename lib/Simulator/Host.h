#ifndef TILEC_LIB_SIMULATOR_HOST_H
#define TILEC_LIB_SIMULATOR_HOST_H

#include "TileMemory.h"
#include "tilec/Support/Tensor.h"

namespace tilec {

/// What becomes of the bytes of a run that no block names.
enum class Gaps : uint8_t { Zeroed, Kept };

/// The host's side of the machine: it reorders, pads and converts, and computes nothing.
struct Host {
  const Package &package;
  const Partition &partition;
  const TileMemory &memory;

  /// The tensors have their ports' types and shapes. `role` is for errors, which come before any
  /// byte is written.
  void send(const HostStep &step, std::span<const Tensor> tensors, std::string_view role,
            std::span<const Port> ports, Gaps gaps) const;
  void stream(const HostStep &step, std::span<const int64_t> iterations) const;
  /// Zeros for each port on the first process, and nothing on the others.
  std::vector<Tensor> allocate(std::span<const Port> ports, std::string_view purpose) const;
  /// Fills what `allocate` gave. The other processes send their runs to the first.
  void receive(const HostStep &step, std::span<const Tensor> tensors) const;
};

enum class Direction : uint8_t { ToRun, ToTensor };

/// Copies the block's elements from the tensor to the run, or back.
void copyHostBlock(const HostBlock &block, ScalarType type, std::byte *tensor, std::byte *run,
                   Direction direction);

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_HOST_H
