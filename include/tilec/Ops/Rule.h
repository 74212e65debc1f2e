#ifndef TILEC_OPS_RULE_H
#define TILEC_OPS_RULE_H

#include "tilec/Layout/Layout.h"
#include "tilec/Task/Task.h"

#include <optional>
#include <string>

namespace tilec {

/// One way to shard an operation.
struct Choice {
  /// For each axis of the rule, the positions that a tile works on at once.
  Shape blocks;
  /// Serial passes along the rule's inner axis.
  int64_t chunks = 1;
  /// The axes as they number the tiles, outermost first.
  Shape gridOrder;
  /// Whether the innermost of them is rounded up to an even size, so that transfers can pair.
  bool paired = false;
  /// The rule's other form: a product's first factor takes the weights' place, a reduction or a
  /// merge stores its inner axis innermost, or a quantisation reads panels of 16.
  bool swap = false;
  /// Where the kernel leaves the element order open: the axis stored in panels, or -1, and their
  /// width.
  int64_t panelAxis = -1, panel = 0;

  auto operator<=>(const Choice &) const = default;
};

/// How an operation may be sharded. The search knows operations only through this.
struct Rule {
  /// Which blocks are worth trying.
  enum class Split : uint8_t {
    /// The whole axis.
    Never,
    /// Each size that gives another number of parts.
    Finely,
    /// A few sizes, far apart.
    Coarsely,
    /// Whatever uses up the remaining tiles.
    ToFill,
  };

  struct Axis {
    std::string name;
    int64_t extent = 1;
    Split split = Split::ToFill;
    /// A block is a multiple of this.
    int64_t granule = 1;
    /// Whether kernels carry its padding into live values.
    bool clears = false;
    int64_t mostParts = INT64_MAX;
  };

  /// How an operand or a result uses the axes.
  struct Access {
    ScalarType type;
    /// For each of its own axes, the rule's, or -1 where it is broadcast.
    Shape axes;
    /// The rule's axes in storage order. One that is listed twice has panels of `panels[axis]`.
    Shape order;
    Shape panels = {};
  };

  std::vector<Axis> axes;
  std::vector<Access> operands, results;
  /// The axis that the results lack, or -1. Splitting it leaves partial results.
  int64_t inner = -1;
  bool allowsChunks = false;
  /// Whether results are partial even if the inner axis is whole.
  bool alwaysPartial = false;
  /// Whether it runs on the matrix unit, where the grid matters most.
  bool isProduct = false;
  /// Whether its operands are replicated so widely that an even grid, whose multicasts can pair, is
  /// worth an idle tile.
  bool prefersPairs = false;
  /// If each iteration of a repeat needs more of the inner axis: how many positions more, and how
  /// many an iteration leaves out on average.
  int64_t growth = 0, unneeded = 0;
};

/// An operation as the planner sees it: a task, less the broadcast axes of its operands.
struct Signature {
  Task task;
  /// The operands' shapes as they are stored.
  std::vector<Shape> stored;
  /// Whether it combines another operation's partial results, and so must leave none itself.
  bool finishes = false;

  bool operator==(const Signature &) const = default;
};

/// The `swap`, `panelAxis` and `panel` that the operation allows, as choices without a grid.
std::vector<Choice> formsOf(const Signature &signature);
Rule ruleFor(const Signature &signature, const Choice &form);

/// The operation that turns `parts` partial results into the result.
Signature finisherOf(const Signature &signature, int64_t parts);

/// An elementwise operation that also adds up the `parts` partial results of some of its operands.
/// Nothing, if it cannot.
std::optional<Signature> fusedWithSum(const Signature &signature, std::span<const size_t> operands,
                                      int64_t parts);
/// Whether what the task computes depends on where along this axis of its first result it does so.
bool dependsOnPosition(const Task &task, size_t axis);

/// The share of its chunks that an iteration runs on average.
double shareOfChunks(const Rule &rule, const Choice &choice);
/// The number of parts along each axis.
Shape gridOf(const Rule &rule, const Choice &choice);
/// The number of tiles that the choice takes.
int64_t pointsOf(const Shape &grid, const Choice &choice);

struct Layouts {
  std::vector<Layout> operands, results;
  /// If not 0, each result has a leading axis of this many partial results.
  int64_t partials = 0;
};

Layouts layoutsFor(const Rule &rule, const Choice &choice);
/// The same, but throws unless the signature is sound and its rule allows the choice.
Layouts checkedLayoutsFor(const Signature &signature, const Choice &choice);

} // namespace tilec

#endif // TILEC_OPS_RULE_H
