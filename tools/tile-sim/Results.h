#ifndef TILEC_TOOLS_TILE_SIM_RESULTS_H
#define TILEC_TOOLS_TILE_SIM_RESULTS_H

#include "tilec/Formats/StoredTensor.h"

#include <optional>
#include <vector>

namespace tilec {

/// With none of these, floats are held to a default for their type. Integers must always be equal.
struct Tolerance {
  std::optional<double> relative, absolute, cosine;
};

struct Verdict {
  bool matches = true;
  std::string detail;
};

Verdict compareResult(const Tensor &got, const StoredTensor &expected, const Tolerance &tolerance);

/// Its type, its range and its first values, in one line.
std::string summarise(const Tensor &tensor);

} // namespace tilec

#endif // TILEC_TOOLS_TILE_SIM_RESULTS_H
