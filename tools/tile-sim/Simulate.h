#ifndef TILEC_TOOLS_TILE_SIM_SIMULATE_H
#define TILEC_TOOLS_TILE_SIM_SIMULATE_H

#include "Results.h"

namespace tilec {

struct SimOptions {
  std::string package, entry, outputFolder, stats, loadState, saveState;
  /// Each is "[NAME=]FILE".
  std::vector<std::string> inputs, expected;
  Tolerance tolerance;
  std::optional<int64_t> size;
  bool timingOnly = false, check = false, pad = false;
};

/// Does all that the options ask, as one process or as one of several. Returns the exit code.
int simulate(const SimOptions &options);

} // namespace tilec

#endif // TILEC_TOOLS_TILE_SIM_SIMULATE_H
