#ifndef TILEC_PACKAGE_COST_H
#define TILEC_PACKAGE_COST_H

#include "tilec/Package/Program.h"

/// Modelled cycles and reserved memory: the one count that the compiler, the simulator and the
/// reports share. Cycles are exact for a linked program. Before linking, each buffer is taken to
/// be well placed, and to share no element with another. A phase without a timetable has the price
/// of package format 1.
namespace tilec {

/// What cycles are spent on: a kernel (the values of `Kernel`, in order), a phase, a stream, or
/// a load or a store.
// clang-format off
enum class CostKind : uint8_t {
  Gemm, Map, Loop, Gelu, Softmax, Norm, ReduceParts, ReduceRows, Cast, CastPanel, Copy,
  CopyStrided, Transpose, Fill, Gather, Exchange, Stream, Spill,
};
// clang-format on
std::span<const std::string_view> enumNames(CostKind);

constexpr size_t costKindCount = static_cast<size_t>(CostKind::Spill) + 1;
/// Indexed by `CostKind`.
using CyclesByKind = std::array<int64_t, costKindCount>;

/// The part of a step's cycles that one operation answers for.
struct CostShare {
  int32_t origin = -1;
  CostKind kind = CostKind::Exchange;
  int64_t cycles = 0;
};

/// One run of a step. A repeat and its end cost nothing.
struct StepCost {
  int64_t cycles = 0;
  /// How often the step runs: the product of the enclosing repeats' counts.
  int64_t iterations = 1;
  /// The tiles that compute, send or receive, and the one that sets the step's time.
  int64_t busyTiles = 0;
  int32_t busiestTile = -1;
  /// The mean work of the busy tiles over that of the busiest, from 0 to 1.
  double balance = 1;
  /// Sent, with a multicast counted once, and received. A host step has the same in both.
  int64_t bytes = 0, receivedBytes = 0;
  int64_t transfers = 0;
  /// Of a phase. Without a timetable, its makespan is 0.
  int64_t load = 0, makespan = 0;
  /// A phase's time on the links, if it crosses chips. Its cycles are at least this.
  int64_t linkCycles = 0;
  /// Of all gemm calls.
  int64_t multiplyAdds = 0;
  /// These sum to `cycles`: a compute step by its busiest tile's calls, others by bytes received.
  /// Inputs and outputs have none.
  std::vector<CostShare> shares;
};

struct ProgramCost {
  int64_t cycles = 0, ioCycles = 0;
  CyclesByKind byKind = {};
  /// One for each of `Program::steps`.
  std::vector<StepCost> steps;
  /// One for each of `Program::operations`, then one for what has no origin.
  std::vector<CyclesByKind> byOrigin;
  /// As stored: a repeat's are counted once.
  int64_t phases = 0, transfers = 0;
  /// These are over all iterations. The first is the cycles of the phases that wait for a link.
  int64_t linkBoundCycles = 0;
  int64_t streamedBytes = 0, spilledBytes = 0, exchangedBytes = 0;
  int64_t multiplyAdds = 0;
  /// What the gemm calls would take with every matrix unit of the machine at its peak.
  /// Utilisation is this over `cycles`.
  double peakCycles = 0;
};

/// 0 if the phase crosses no link.
int64_t linkCyclesOf(const Target &target, const ExchangeStep &phase);

StepCost costOf(const Target &target, const Step &step);
ProgramCost costOf(const Target &target, const Program &program);

/// What every tile sets aside below its data. It does not depend on addresses.
struct ReservedBytes {
  int64_t code = 0, tables = 0;
  /// The first address that data may use. The program fits only if this is at most `region1Base`.
  int64_t floor = 0;
  /// Before rounding: the most calls and phases, and the most table bytes, of any tile.
  int64_t storedItems = 0, tableEntries = 0;
};

ReservedBytes reservedBytes(const Target &target, const Program &program);

/// The index of the entry's program that takes most cycles, which stands for the entry in figures.
size_t dearestProgram(const Executable &executable, std::string_view entry);

/// The bytes of weights on each tile, and of state.
std::vector<int64_t> residentBytesByTile(const Executable &executable);
std::vector<int64_t> stateBytesByTile(const Executable &executable);

} // namespace tilec

#endif // TILEC_PACKAGE_COST_H
