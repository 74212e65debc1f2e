#ifndef TILEC_REPORT_REPORT_H
#define TILEC_REPORT_REPORT_H

#include "tilec/Package/Program.h"

/// Where a linked executable's cycles and memory go: as a page to explore, a trace, or a
/// comparison.
///
/// All three need only what a package holds, and their totals are those of Package/Cost.h. Cycles
/// are charged to the model's operations through the `origin` of each call, transfer and buffer.
/// The page is lib/Report/Page with the data as JSON inside it, so it loads nothing else.
namespace tilec {

/// The planner's figures for a tile, in bytes, for a plan too large to be given steps and
/// addresses.
struct MemoryEstimate {
  int64_t codeBytes = 0, tableBytes = 0, weightBytes = 0, stateBytes = 0, transientBytes = 0;
  /// The largest transient values. Only their names and sizes are used.
  std::vector<Buffer> tensors;
};

/// Why a plan was rejected. Its addresses may lie past the end of a tile's memory.
struct DoesNotFit {
  /// The error as the user saw it, notes included.
  std::string message;
  /// An index into `Program::steps`, or -1 for the step with the most live bytes.
  int64_t peakStep = -1;
  std::optional<MemoryEstimate> estimate;
};

struct ReportOptions {
  std::string title;
  /// An index into `Executable::programs`. Each other entry is shown by its dearest program.
  size_t program = 0;
  std::optional<DoesNotFit> doesNotFit;
};

/// One HTML page that needs no other file.
std::string renderReport(const Executable &linked, const ReportOptions &options);

/// The page of `tilec-sweep`, from the text of its sweep.json.
std::string renderSweep(std::string_view json);

/// The steps of one program in Chrome's trace format, which Perfetto opens.
std::string renderTrace(const Executable &linked, size_t program = 0);

/// A text comparison of one program from each: totals, cycles by kind, and the operations whose
/// plan or cycles differ.
std::string renderDiff(const Executable &first, const Executable &second, size_t firstProgram = 0,
                       size_t secondProgram = 0);

} // namespace tilec

#endif // TILEC_REPORT_REPORT_H
