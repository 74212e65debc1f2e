#ifndef TILEC_PLANNER_PIN_H
#define TILEC_PLANNER_PIN_H

#include "tilec/Ops/Rule.h"

#include <map>

namespace tilec {

/// The part of a choice that a plan file fixes. Axes go by their names in the rule.
struct Pin {
  std::map<std::string, int64_t> grid, blocks;
  std::optional<int64_t> chunks;
  /// Outermost first, or empty.
  std::vector<std::string> tileOrder;
  std::optional<bool> paired, swap;
  /// An axis and a panel width. The empty name means row-major.
  std::optional<std::pair<std::string, int64_t>> panel;

  bool operator==(const Pin &) const = default;
};

/// The pin that allows only this choice.
Pin pinOf(const Rule &rule, const Choice &choice);

/// Such as "rows 4 × cols 54 × inner 6, 2 chunks".
std::string describe(const Rule &rule, const Choice &choice);

} // namespace tilec

#endif // TILEC_PLANNER_PIN_H
