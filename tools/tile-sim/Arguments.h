#ifndef TILEC_TOOLS_TILE_SIM_ARGUMENTS_H
#define TILEC_TOOLS_TILE_SIM_ARGUMENTS_H

#include "tilec/Formats/StoredTensor.h"
#include "tilec/Package/Program.h"

namespace tilec {

struct GivenTensor {
  StoredTensor stored;
  std::string file;
};

/// Reads each "[NAME=]FILE", and gives each port its tensor, if any. A name or an archive's key is
/// a port's name or number. The other files go, in order, to the ports that are left.
std::vector<std::optional<GivenTensor>> readForPorts(std::span<const std::string> arguments,
                                                     std::span<const Port> ports,
                                                     std::string_view role);

/// A tensor of each port's type. Throws if one is missing.
std::vector<Tensor> readInputs(std::span<const std::string> arguments, std::span<const Port> ports);

} // namespace tilec

#endif // TILEC_TOOLS_TILE_SIM_ARGUMENTS_H
