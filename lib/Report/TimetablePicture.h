#ifndef TILEC_LIB_REPORT_TIMETABLEPICTURE_H
#define TILEC_LIB_REPORT_TIMETABLEPICTURE_H

#include "tilec/Package/Program.h"

namespace tilec::report {

/// When one tile's two sides are held: a digit for each column, in ninths of its cycles. Only a
/// column with no hold has 0, and those at the end are left out.
struct TimetableRow {
  int32_t tile = 0;
  std::string sending, receiving;
};

/// A phase may have millions of holds. Averages over tiles would hide their pattern, so this shows
/// a sample of the busy tiles, which includes the busiest.
struct TimetablePicture {
  int64_t cyclesPerColumn = 1;
  /// Which side of the busiest tile has the phase's load.
  bool isBusiestSending = false;
  /// Ascending.
  std::vector<TimetableRow> rows;
};

/// The phase must have a timetable and a transfer. The more `phases` a page shows, the fewer rows
/// each gets.
TimetablePicture pictureOf(const Target &target, const ExchangeStep &phase, int64_t makespan,
                           int64_t phases);

} // namespace tilec::report

#endif // TILEC_LIB_REPORT_TIMETABLEPICTURE_H
