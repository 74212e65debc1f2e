#ifndef TILEC_TOOLS_SWEEP_ROWS_H
#define TILEC_TOOLS_SWEEP_ROWS_H

#include "Compiles.h"

/// What a sweep says about each point. docs/sweeps.md defines the figures.
namespace tilec::sweeping {

struct Row {
  const Point *point = nullptr;
  std::string folder;
  bool fits = false, isOnParetoFront = false;
  /// Without a package, these are 0, but for the bytes of a plan that was rejected.
  int64_t cycles = 0, ioCycles = 0, peakTileBytes = 0;
  /// The cycles of a whole run, by what they are spent on.
  std::map<std::string, int64_t> cyclesByResource;
  /// The resource with most cycles, or what takes the memory of a model that does not fit.
  std::string limit;
  std::string error;

  /// Of a whole run, with its input and output.
  double seconds() const;
  /// Runs a second, times the point's size if it has one.
  double throughput() const;
};

std::vector<Row> rowsOf(std::span<const Point> points, std::span<const Attempt> attempts);

} // namespace tilec::sweeping

#endif // TILEC_TOOLS_SWEEP_ROWS_H
