#ifndef TILEC_TEST_UNIT_KERNELS_TWIN_H
#define TILEC_TEST_UNIT_KERNELS_TWIN_H

#include "tilec/Target/Call.h"

#include <cstddef>
#include <map>

namespace tilec::test {

/// A tile's memory from address 0, read and written one value at a time.
struct Memory {
  std::vector<std::byte> bytes;
  /// The type of each value that was written.
  std::map<int64_t, ScalarType> written;

  uint64_t bits(int64_t address, ScalarType type) const;
  void setBits(int64_t address, ScalarType type, uint64_t bits);
  double number(int64_t address, ScalarType type) const;
  void setNumber(int64_t address, ScalarType type, double value);
};

/// Each kernel as docs/machine.md states it, in plain scalar code. Ignores `times` and advances.
void runTwin(const Call &call, Memory &memory);

} // namespace tilec::test

#endif // TILEC_TEST_UNIT_KERNELS_TWIN_H
