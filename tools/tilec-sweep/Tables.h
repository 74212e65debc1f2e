#ifndef TILEC_TOOLS_SWEEP_TABLES_H
#define TILEC_TOOLS_SWEEP_TABLES_H

#include "Rows.h"

/// A sweep's results, for a spreadsheet, a program and a person.
namespace tilec::sweeping {

struct Results {
  std::string title;
  std::vector<VariedKey> keys;
  std::vector<Row> rows;
  /// The name of the report in each point's folder, or empty.
  std::string report;
};

std::string toCsv(const Results &results);
/// What lib/Report/Page/Sweep and Python read.
std::string toJson(const Results &results);
/// A few lines: how many points fit, and which are best.
std::string summarise(const Results &results);

} // namespace tilec::sweeping

#endif // TILEC_TOOLS_SWEEP_TABLES_H
