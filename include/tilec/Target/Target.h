#ifndef TILEC_TARGET_TARGET_H
#define TILEC_TARGET_TARGET_H

#include <cstdint>
#include <string>
#include <string_view>

namespace tilec {

/// The machine. The defaults are `c600`; docs/machine.md explains each number.
struct Target {
  std::string name = "c600";
  int64_t chips = 1;
  /// On one chip.
  int64_t tiles = 1472;
  int64_t clockHz = 1'500'000'000;

  int64_t memoryBase = 0x4c000;
  int64_t region1Base = 0x80000;
  int64_t memoryLimit = 0xe7bb0;
  int64_t region0Element = 0x4000;
  int64_t region1Element = 0x8000;

  int64_t runtimeBytes = 8192;
  int64_t baseCodeBytes = 40960;
  int64_t longestTransfer = 16592;
  int64_t linkBytesPerCycle = 17;
  int64_t hostBytesPerSecond = 7'000'000'000;

  /// Factors on the rate of the matrix unit, and on the bytes a cycle of a transfer.
  double matrixUnitScale = 1, exchangeScale = 1;
  /// For each 4 KiB that the busiest tile moves. -1 is ten microseconds, whatever the clock.
  int64_t hostLatencyCycles = -1;
  /// For each hop.
  int64_t linkLatencyCycles = 375;

  int64_t totalTiles() const { return chips * tiles; }
  int64_t tileMemoryBytes() const { return memoryLimit - memoryBase; }
  bool operator==(const Target &) const = default;
};

/// Throws, naming the field, if the machine is absurd or past a limit.
void verify(const Target &target);
std::string toJson(const Target &target);
/// `fileName` is for errors.
Target parseTarget(std::string_view json, std::string_view fileName);

/// What `hostLatencyCycles` comes to.
int64_t hostLatencyOf(const Target &target);
/// The bytes reserved for the code of a tile with this many stored calls and phases.
int64_t codeBytes(const Target &target, int64_t storedItems);
/// What one phase adds to the table of a tile with this many sends and receives in it.
constexpr int64_t tableEntryBytes(int64_t ends) { return 8 + 10 * ends; }
/// The bytes reserved for exchange tables whose entries sum to `entryBytes`.
int64_t tableBytes(const Target &target, int64_t entryBytes);

} // namespace tilec

#endif // TILEC_TARGET_TARGET_H
