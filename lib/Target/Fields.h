#ifndef TILEC_LIB_TARGET_FIELDS_H
#define TILEC_LIB_TARGET_FIELDS_H

#include "tilec/Support/Limits.h"
#include "tilec/Target/Target.h"

/// A target's numbers, with their keys and their ranges.
namespace tilec {

struct Field {
  const char *key;
  int64_t Target::*member;
  int64_t least, most, multiple = 1;
};

inline constexpr Field fields[] = {
    {"chips", &Target::chips, 1, limits::chips},
    {"tiles", &Target::tiles, 1, limits::tilesPerChip},
    {"clock_hz", &Target::clockHz, 1'000'000, 100'000'000'000},
    {"memory_base", &Target::memoryBase, 0, limits::tileBytes, 32},
    {"region1_base", &Target::region1Base, 0, limits::tileBytes},
    {"memory_limit", &Target::memoryLimit, 0, limits::tileBytes, 8},
    {"region0_element_bytes", &Target::region0Element, 1024, limits::tileBytes},
    {"region1_element_bytes", &Target::region1Element, 1024, limits::tileBytes},
    {"runtime_bytes", &Target::runtimeBytes, 0, limits::tileBytes, 32},
    {"base_code_bytes", &Target::baseCodeBytes, 0, limits::tileBytes},
    {"longest_transfer_bytes", &Target::longestTransfer, 8, limits::tileBytes, 8},
    {"link_bytes_per_cycle", &Target::linkBytesPerCycle, 1, 1 << 20},
    {"host_bytes_per_second", &Target::hostBytesPerSecond, 1'000'000, 1'000'000'000'000'000},
    {"host_latency_cycles", &Target::hostLatencyCycles, 0, 1'000'000'000},
    {"link_latency_cycles", &Target::linkLatencyCycles, 0, 1'000'000'000},
};

struct Scale {
  const char *key;
  double Target::*member;
  static constexpr double least = 0.01, most = 1000;
};

inline constexpr Scale scales[] = {{"matrix_unit_scale", &Target::matrixUnitScale},
                                   {"exchange_scale", &Target::exchangeScale}};

/// This one is not stored: it is the distance from `memoryBase` to `memoryLimit`.
inline constexpr Field tileMemory = {"tile_memory_bytes", nullptr, 128 << 10, 64'000'000, 8};

/// Throws, giving the range, unless the field may have the value.
void checkValue(const Field &field, int64_t value);

} // namespace tilec

#endif // TILEC_LIB_TARGET_FIELDS_H
