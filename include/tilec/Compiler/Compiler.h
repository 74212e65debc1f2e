#ifndef TILEC_COMPILER_COMPILER_H
#define TILEC_COMPILER_COMPILER_H

#include "tilec/Planner/PlanFile.h"

#include <optional>

namespace tilec {

/// How far a module has come.
enum class Level : uint8_t { Linalg, Graph, Mid, Tile, Exchange };
std::span<const std::string_view> enumNames(Level);

/// The flags of `tilec`; docs/commands.md explains each. An empty path means none.
struct CompileOptions {
  std::string model, output;
  std::string weights, calibration, samplesToVerify;
  bool withoutWeights = false;
  std::vector<std::string> entries;
  std::vector<std::string> shapes;
  Shape dynamicSizes;

  Target target;
  /// Whether a flag chose the target, and so overrides the one that an emitted file names.
  bool targetWasGiven = false;
  Precision precision = Precision::AsWritten;
  bool mayStream = true, consolidates = true;
  std::string plan, savedPlan;

  std::optional<Level> emit;
  std::string audit, report, stats;
  /// Flags for MLIR itself, such as `--mlir-timing`.
  std::vector<std::string> mlirFlags;
  /// Where `target` was read from, so that no output replaces it.
  std::string targetFile = {};
};

/// Compiles a model, writes the files that the options name, and prints a summary. Throws `Error`.
void compile(const CompileOptions &options);

} // namespace tilec

#endif // TILEC_COMPILER_COMPILER_H
