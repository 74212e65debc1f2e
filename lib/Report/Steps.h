#ifndef TILEC_LIB_REPORT_STEPS_H
#define TILEC_LIB_REPORT_STEPS_H

#include "tilec/Package/Cost.h"

/// What the report, the trace and the diff all say about a step.
namespace tilec::report {

/// Throws if there is no such program.
const Program &programAt(const Executable &executable, size_t index);

/// "compute", "exchange", "input", "output", "stream", "load", "store", "repeat" or "end".
std::string_view kindOf(const Step &step);

/// The index into `ProgramCost::byOrigin`, whose last entry is for what has no origin.
size_t originIndex(const Program &program, int32_t origin);
std::string_view originName(const Program &program, int32_t origin);

/// The operation that answers for most of a step's cycles, or -1.
int32_t mainOrigin(const StepCost &cost);

/// What a phase moves for one operation and one reason.
struct Provenance {
  int32_t origin = -1;
  Reason reason = Reason::Inputs;
  int64_t transfers = 0, sentBytes = 0, receivedBytes = 0;
};

/// Most received bytes first.
std::vector<Provenance> provenanceOf(const ExchangeStep &phase);

/// "rows 8 × inner 4 (3 chunks)", without the axes that are left whole.
std::string gridText(std::span<const GridAxis> grid);

} // namespace tilec::report

#endif // TILEC_LIB_REPORT_STEPS_H
