#ifndef TILEC_PLANNER_PROBLEM_H
#define TILEC_PLANNER_PROBLEM_H

#include "tilec/Layout/IndexMap.h"
#include "tilec/Planner/Pin.h"

/// What the planner is asked, and what it answers.
namespace tilec::planner {

struct Value {
  enum class Kind : uint8_t { Computed, Input, Constant };

  TensorType type;
  Kind kind = Kind::Computed;
  /// A constant inside a repeat may have one tensor for each iteration.
  int64_t layers = 1;
  /// Whether it stays live to the end.
  bool isOutput = false;
};

/// A view of a value. An input or a constant without a `Source` node is laid out for this use
/// alone.
struct Use {
  size_t value = 0;
  IndexMap view;
  uint64_t fill = 0;
  /// Where it starts in an assembled value.
  Shape offsets = {};
};

struct Node {
  enum class Kind : uint8_t {
    /// Runs the task.
    Compute,
    /// Gives an input or a constant a layout that all its uses share.
    Source,
    /// Moves its operands into a new value.
    Assemble,
    /// Moves its operand into the value that a repeat carries, which is results[0].
    Carry,
  };

  Kind kind = Kind::Compute;
  std::string name;
  /// Other kinds have a Map without operands, which gives their result's type.
  Task task;
  std::vector<Use> operands;
  std::vector<size_t> results;
  /// For the operation, and for the one that combines its partial results.
  Pin pin, finishPin;
  /// If the node is in a repeat: how often it runs, and where the body ends.
  int64_t iterations = 1;
  size_t firstOfBody = 0, lastOfBody = 0;
};

struct Problem {
  Target target;
  std::vector<Value> values;
  /// In the order in which they run.
  std::vector<Node> nodes;
  /// Whether other programs use the same weights, which must then be stored whatever the grid.
  bool sharesWeights = false;
  /// If the plan is for one chip, and will be dealt out to several: how many share its weights.
  int64_t chipsInTurn = 1;
};

/// What the search trades cycles against. All bytes are those of one tile.
struct Policy {
  /// Live values must stay within this.
  int64_t transientBytes = 0;
  /// Weights are streamed, largest first, until the rest take at most this; -1 for no streaming.
  int64_t residentBytes = -1;
  /// Cycles for each resident byte, and for each byte of code or tables.
  double residentPrice = 0, tablePrice = 0;
  bool weightsPerChip = false;

  bool operator==(const Policy &) const = default;
};

/// How an operand gets into the layout in which kernels read it.
struct Route {
  enum class Kind : uint8_t {
    /// From the value's layout.
    Move,
    /// The host delivers an input.
    Host,
    /// A weight is stored in that layout.
    Pinned,
    /// A weight is spread over the tiles, and multicast.
    Spread,
    /// The same, with the host sending the pieces each time.
    Streamed,
  };

  Kind kind = Kind::Move;
  /// A layout on the way, without replicas and already in the element order, from which long runs
  /// can be multicast.
  std::optional<Layout> stage;
};

struct Rejection {
  std::string grid, reason;
  int64_t cycles = 0;
};

/// One operation, laid out.
struct Placement {
  Signature signature;
  Choice choice;
  Layouts layouts;
  std::vector<Route> routes;
  std::vector<Rejection> rejected;
};

struct NodePlan {
  Placement main;
  std::optional<Placement> finisher;
};

/// The planner's own estimates, for the fullest tile.
struct Estimate {
  double cycles = 0;
  int64_t transientBytes = 0, residentBytes = 0, tableEntries = 0, calls = 0;
  /// The node at which the most transient bytes are live.
  size_t peakNode = 0;
};

struct Plan {
  Policy policy;
  std::vector<NodePlan> nodes;
  Estimate estimate;
  int64_t candidatesTried = 0, cacheHits = 0;
};

/// The view of an operand that is really stored: without its broadcasts, where kernels allow.
IndexMap storedView(const Task &task, size_t operand, const IndexMap &view);

/// Throws unless the plan has a legal choice for each node, within the machine's tiles, and a
/// route that suits each operand.
void check(const Problem &problem, const Plan &plan);

} // namespace tilec::planner

#endif // TILEC_PLANNER_PROBLEM_H
