#ifndef TILEC_LIB_SIMULATOR_HOST_H
#define TILEC_LIB_SIMULATOR_HOST_H

#include "TileMemory.h"
#include "tilec/Support/Tensor.h"

namespace tilec {

/// The host's side of a program: it reorders, pads and converts, and computes nothing.
struct Host {
  const Package &package;
  const Program &program;
  const Partition &partition;
  const TileMemory &memory;

  /// The tensors have their ports' types and shapes.
  void sendInputs(const HostStep &step, std::span<const Tensor> inputs) const;
  void stream(const HostStep &step, std::span<const int64_t> iterations) const;
  /// Only the first process is given `outputs`, and the others send it their runs.
  void receiveOutputs(const HostStep &step, std::span<const Tensor> outputs) const;
};

enum class Direction : uint8_t { ToRun, ToTensor };

/// Copies the block's elements from the tensor to the run, or back.
void copyHostBlock(const HostBlock &block, ScalarType type, std::byte *tensor, std::byte *run,
                   Direction direction);

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_HOST_H
