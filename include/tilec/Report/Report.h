#ifndef TILEC_REPORT_REPORT_H
#define TILEC_REPORT_REPORT_H

#include "tilec/Package/Program.h"

/// Where a linked executable's cycles and memory go. Totals are those of Package/Cost.h.
namespace tilec {

/// Why a plan was rejected. Its addresses may lie past the end of a tile's memory.
struct DoesNotFit {
  /// The error as the user saw it, notes included.
  std::string message;
  /// An index into `Program::steps`, or -1 for the step with the most live bytes.
  int64_t peakStep = -1;
};

struct ReportOptions {
  std::string title;
  /// An index into `Executable::programs`.
  size_t program = 0;
  std::optional<DoesNotFit> doesNotFit;
};

/// One HTML page that needs no other file.
std::string renderReport(const Executable &linked, const ReportOptions &options);

/// The steps of one program in Chrome's trace format, which Perfetto opens.
std::string renderTrace(const Executable &linked, size_t program = 0);

/// A text comparison of one program from each: totals, cycles by kind, and the operations whose
/// plan or cycles differ.
std::string renderDiff(const Executable &first, const Executable &second, size_t firstProgram = 0,
                       size_t secondProgram = 0);

} // namespace tilec

#endif // TILEC_REPORT_REPORT_H
