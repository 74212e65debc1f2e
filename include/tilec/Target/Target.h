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

  int64_t totalTiles() const { return chips * tiles; }
  bool operator==(const Target &) const = default;
};

/// Throws, naming the field, if the machine is absurd or past a limit.
void verify(const Target &target);
std::string toJson(const Target &target);
/// `fileName` is for errors.
Target parseTarget(std::string_view json, std::string_view fileName);

/// The bytes reserved for the code of a tile with this many stored calls and phases.
int64_t codeBytes(const Target &target, int64_t storedItems);
/// What one phase adds to the table of a tile with this many sends and receives in it.
constexpr int64_t tableEntryBytes(int64_t ends) { return 8 + 10 * ends; }
/// The bytes reserved for exchange tables whose entries sum to `entryBytes`.
int64_t tableBytes(const Target &target, int64_t entryBytes);

} // namespace tilec

#endif // TILEC_TARGET_TARGET_H
