#ifndef TILEC_SUPPORT_LIMITS_H
#define TILEC_SUPPORT_LIMITS_H

#include <cstdint>

/// Each is well above real use, and is listed in docs/limits.md.
namespace tilec::limits {

/// Axes of a tensor.
constexpr int64_t rank = 32;
/// Elements of a tensor, and so of any one axis.
constexpr int64_t elements = int64_t{1} << 40;
/// Depth of brackets, regions and calls in a text file.
constexpr int64_t nesting = 200;

constexpr int64_t chips = 256;
constexpr int64_t tilesPerChip = 1 << 16;
constexpr int64_t totalTiles = 1 << 18;
/// The highest address of a tile.
constexpr int64_t tileBytes = int64_t{1} << 26;

/// MLIR, JSON and CSV.
constexpr int64_t textFileBytes = int64_t{1} << 32;
/// Packages, weights and arrays.
constexpr int64_t fileBytes = int64_t{1} << 40;

/// Repeats inside one another.
constexpr int64_t repeatDepth = 16;
/// Loops of one call: its `times`, or the nest of a `loop`.
constexpr int64_t callLoops = 64;
/// Operands of one call.
constexpr int64_t callOperands = 1024;
/// Instructions of one scalar program.
constexpr int64_t scalarInstructions = 1 << 16;
/// A package's stored steps times its tiles.
constexpr int64_t tileSteps = int64_t{1} << 31;
/// A package's operands and ends of transfers, counted on every tile that has them.
constexpr int64_t tileUses = int64_t{1} << 31;
/// Steps that one program executes, counting every iteration.
constexpr int64_t executedSteps = int64_t{1} << 28;
/// Modelled cycles of a program that is simulated, and not only timed: 46 seconds of the machine.
constexpr int64_t simulatedCycles = int64_t{1} << 36;

/// Combinations of values in one sweep.
constexpr int64_t sweepPoints = 10'000;

constexpr int threads = 1024;

} // namespace tilec::limits

#endif // TILEC_SUPPORT_LIMITS_H
