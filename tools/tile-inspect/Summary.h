#ifndef TILEC_TOOLS_TILE_INSPECT_SUMMARY_H
#define TILEC_TOOLS_TILE_INSPECT_SUMMARY_H

#include "tilec/Package/Program.h"

namespace tilec {

/// The machine, the weights, and for each of `programs` its ports, memory and cycles.
std::string summarise(const Executable &executable, std::span<const Program> programs);

} // namespace tilec

#endif // TILEC_TOOLS_TILE_INSPECT_SUMMARY_H
