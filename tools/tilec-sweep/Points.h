#ifndef TILEC_TOOLS_SWEEP_POINTS_H
#define TILEC_TOOLS_SWEEP_POINTS_H

#include "tilec/Target/Target.h"

#include <span>
#include <vector>

/// A sweep varies some keys, each over a list of values. A *point* is one value for each key.
namespace tilec::sweeping {

struct VariedKey {
  std::string name;
  /// As typed.
  std::vector<std::string> values;
};

struct Point {
  /// One for each varied key.
  std::vector<std::string> values;
  /// What gives `tilec` those values.
  std::vector<std::string> flags;
  /// "chips=2, dynamic=8"
  std::string label;
  int64_t clockHz = 0;
  /// Its value of `dynamic`, or 0 if that is not varied.
  int64_t size = 0;
};

/// From each "KEY=A,B,C". `fixed` are the keys that other flags have set.
std::vector<VariedKey> parseVariedKeys(std::span<const std::string> arguments,
                                       std::span<const std::string> fixed);

/// Every combination, with the last key changing fastest. Throws if there are too many, or if any
/// is impossible on the machine `base`.
std::vector<Point> pointsOf(std::span<const VariedKey> keys, const Target &base);

} // namespace tilec::sweeping

#endif // TILEC_TOOLS_SWEEP_POINTS_H
