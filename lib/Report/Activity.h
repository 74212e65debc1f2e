#ifndef TILEC_LIB_REPORT_ACTIVITY_H
#define TILEC_LIB_REPORT_ACTIVITY_H

#include "tilec/Package/Cost.h"

namespace tilec::report {

/// Which tiles work in which steps.
struct Activity {
  /// Neighbouring tiles are averaged in bands, so that a large program's picture stays small.
  int64_t tilesPerBand = 1;
  /// For each step, a digit for each band: its work, in ninths of the busiest tile's. Only an idle
  /// band has 0, and those at the end are left out.
  std::vector<std::string> levels;
  /// For each tile, over all iterations.
  Shape computeCycles;
  /// For each tile, before rounding.
  Shape tableBytes;
};

Activity activityOf(const Target &target, const Program &program, const ProgramCost &cost);

} // namespace tilec::report

#endif // TILEC_LIB_REPORT_ACTIVITY_H
