#ifndef TILEC_LIB_PLANNER_CHOICES_H
#define TILEC_LIB_PLANNER_CHOICES_H

#include "tilec/Ops/Definition.h"
#include "tilec/Planner/Pin.h"

namespace tilec {

/// What decides which choices are worth a closer look.
struct Budget {
  /// The transient bytes that the operation may use on a tile.
  int64_t room = 0;
  /// Cycles for each resident byte on a tile.
  double residentPrice = 0;
  bool weightsPerChip = false;
  /// Whether programs with fewer rows stream the same weights to several chips. Swapped factors
  /// would put those rows in panels, too few to give each chip its share of the weights.
  bool sharesStreams = false;
  /// The share of the usual number of choices that is wanted.
  double breadth = 1;
  /// For each operand, whether it is a weight that is stored for this use alone.
  std::vector<bool> isWeight;

  bool operator==(const Budget &) const = default;
};

/// The least block that cuts an axis into at most `parts`.
int64_t blockFor(const Rule &rule, int64_t axis, int64_t parts, int64_t chunks);

/// The most promising choices that keep to the pin: a few dozen, varied. Throws if it allows none.
std::vector<Choice> proposeChoices(const Signature &signature, const Pin &pin, const Budget &budget,
                                   const Target &target);

/// The choice that works where a value of the result's shape already lies, if there is one.
std::optional<Choice> inheritChoice(const Signature &signature, const Layout &layout);

/// The choice that reads an operand where it lies, and leaves the other axes whole.
std::optional<Choice> choiceReading(const Signature &signature, size_t operand,
                                    const Layout &layout);

/// A choice for a source, after which its `view` lies much as in `layout`: on the same chips, and
/// with the same axis innermost.
std::optional<Choice> choiceFeeding(const Signature &source, const IndexMap &view,
                                    const Layout &layout);

/// The axis along which a grid passes from chip to chip, or -1 if one chip holds it.
int64_t chipAxisOf(const Shape &grid, const Choice &choice, const Target &target);

/// A first guess at a choice's cost, from its sizes alone.
struct Sketch {
  double cycles = 0;
  int64_t bytes = 0;
};

Sketch sketch(const Signature &signature, const Rule &rule, const Choice &choice,
              const Budget &budget, const Target &target);

} // namespace tilec

#endif // TILEC_LIB_PLANNER_CHOICES_H
