#ifndef TILEC_LIB_SIMULATOR_HOST_H
#define TILEC_LIB_SIMULATOR_HOST_H

#include "HostArray.h"
#include "TileMemory.h"

namespace tilec {

/// What becomes of the bytes of a run that no block names.
enum class Gaps : uint8_t { Zeroed, Kept };

/// The host's side of the machine: it reorders, pads and converts, and computes nothing.
struct Host {
  const Package &package;
  const Partition &partition;
  const TileMemory &memory;

  /// Throws if the steps would send an integer of these ports in a type that cannot hold it.
  static void checkFits(std::span<const Step> steps, std::span<const HostArray> arrays,
                        std::string_view role, std::span<const Port> ports);
  /// `arrays` has one for each subject. Gaps can be kept only if every process has the array.
  void send(const HostStep &step, std::span<const HostArray> arrays,
            std::span<const int64_t> iterations, Gaps gaps) const;
  void stream(const HostStep &step, std::span<const int64_t> iterations) const;
  /// Zeros for each port on the first process, and nothing on the others.
  std::vector<Tensor> allocate(std::span<const Port> ports, std::string_view purpose) const;
  /// The other processes send their runs to the first, which alone writes the arrays.
  void receive(const HostStep &step, std::span<const HostArray> arrays,
               std::span<const int64_t> iterations) const;
};

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_HOST_H
