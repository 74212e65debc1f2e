#ifndef TILEC_ALLOCATOR_CSV_H
#define TILEC_ALLOCATOR_CSV_H

#include "tilec/Allocator/Problem.h"

#include <string>
#include <string_view>

namespace tilec::allocator {

/// The text form of a problem's buffers: the columns id, lower, upper, size and, if wanted,
/// alignment, in any order. Other columns are ignored.
struct BufferTable {
  std::vector<std::string> ids;
  std::vector<Buffer> buffers;
};

/// `fileName` is for errors.
BufferTable parseCsv(std::string_view text, std::string_view fileName);

/// The table with one more column, offset.
std::string toCsv(const BufferTable &table, const Solution &solution);

} // namespace tilec::allocator

#endif // TILEC_ALLOCATOR_CSV_H
