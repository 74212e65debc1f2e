#ifndef TILEC_LIB_SIMULATOR_HOSTARRAY_H
#define TILEC_LIB_SIMULATOR_HOSTARRAY_H

#include "tilec/Package/Program.h"
#include "tilec/Support/Tensor.h"

namespace tilec {

/// A port, a spill or a state tensor. It may be larger than the machine, so it is converted and
/// padded a block at a time, and never as a whole.
struct HostArray {
  Tensor tensor;
  /// Of an input that is read as if zeros extended it: the shape that blocks address.
  std::optional<Shape> paddedShape = {};
  /// Otherwise only the first process has its values.
  bool isOnEveryProcess = false;

  /// Throws if an integer would change in this type. `what` names the array.
  void checkFits(ScalarType type, std::string_view what) const;
  /// Copy a block, moved `distance` elements along the array, to a run of this type, or back.
  void read(const HostBlock &block, int64_t distance, ScalarType type, std::byte *run) const;
  void write(const HostBlock &block, int64_t distance, ScalarType type, std::byte *run) const;
};

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_HOSTARRAY_H
