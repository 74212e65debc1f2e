#ifndef TILEC_PLANNER_PROBLEM_H
#define TILEC_PLANNER_PROBLEM_H

#include "tilec/Layout/IndexMap.h"
#include "tilec/Ops/Definition.h"
#include "tilec/Planner/Pin.h"

/// What the planner is asked, and what it answers.
///
/// A problem is a list of nodes in the order in which they run, each of which reads views of values
/// and defines others. A plan gives each node a `Choice`, from which the layouts of its operands
/// and results follow, and each operand a `Route` into its layout. The best plan has the fewest
/// cycles of those that fit a tile's memory.
namespace tilec::planner {

struct Value {
  enum class Kind : uint8_t {
    Computed,
    Input,
    Constant,
    /// It outlasts the run, or takes the place of a value that does.
    State,
  };

  TensorType type;
  Kind kind = Kind::Computed;
  /// How many tensors of this type lie end to end, such as one for each iteration of a loop.
  int64_t layers = 1;
  /// Whether it stays live to the end.
  bool isOutput = false;
  /// For a constant with several layers: the loop that steps through them.
  int64_t loop = -1;
};

/// A view of a value. An input or a constant without a `Source` node is laid out for this use
/// alone.
struct Use {
  size_t value = 0;
  IndexMap view;
  uint64_t fill = 0;
  /// Where it starts in an assembled value.
  Shape offsets = {};
  /// For a weight: the layout in which another program has pinned this view of it.
  std::optional<Layout> home = {};
};

struct Node {
  enum class Kind : uint8_t {
    /// Runs the task.
    Compute,
    /// Gives an input, a constant or state a layout that all its uses share.
    Source,
    /// Moves its operands into a new value.
    Assemble,
    /// The same, once before its loop, into a value with one layer for each iteration.
    Slice,
    /// Moves its operand into this iteration's row of its result.
    Stack,
    /// Moves its operand into results[0], which has its layout already: a carried value, or state.
    Carry,
    /// The host sends its result.
    Load,
    /// Moves its operand into a new value, which the host then reads.
    Store,
  };

  Kind kind = Kind::Compute;
  std::string name;
  /// Other kinds have a Map without operands, which gives the type of their result, or of one row
  /// of it.
  Task task;
  std::vector<Use> operands;
  std::vector<size_t> results;
  /// For the operation, and for the one that combines its partial results.
  Pin pin, finishPin;
  /// The innermost loop around it, or -1.
  int64_t loop = -1;
  /// For a source: the layout that another program gave it.
  std::optional<Layout> layout = {};
  /// For a source: a value of this program whose memory holds it too, in the same layout.
  std::optional<size_t> within = {};
  /// Whether it does the rest of what a loop before it has begun. Its weights are streamed first.
  bool isRest = false;
};

/// Nodes [first, last] run `count` times.
struct Loop {
  size_t first = 0, last = 0;
  int64_t count = 1;
  /// The loop around it, or -1.
  int64_t parent = -1;
};

struct Problem {
  Target target;
  std::vector<Value> values;
  /// In the order in which they run.
  std::vector<Node> nodes;
  /// Whether other programs use the same weights, which must then be stored without replicas.
  bool sharesWeights = false;
  /// If the plan is for one chip, and will be dealt out to several: how many share its weights.
  int64_t chipsInTurn = 1;
  std::vector<Loop> loops = {};
  /// The even share of a tile that the weights and the state of other programs take.
  int64_t foreignBytes = 0;

  /// The innermost loop in each iteration of which the node runs, or -1.
  int64_t loopRunning(const Node &node) const;
  /// How often the node runs.
  int64_t iterationsOf(const Node &node) const;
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
    /// The same, but the host sends them once before the innermost loop.
    Held,
    /// A weight moves from its home.
    Shared,
  };

  Kind kind = Kind::Move;
  /// A layout on the way, without replicas and already in the element order, from which long runs
  /// can be multicast.
  std::optional<Layout> stage;
};

/// Whether an operand that does not change in a loop is brought only once, and then keeps its room.
inline bool isHoistable(const Layout &operand) { return !operand.serial && operand.bytes() <= 512; }

struct Rejection {
  std::string grid, reason;
  int64_t cycles = 0;
  Pin pin;
};

/// One operation, laid out.
struct Placement {
  Signature signature;
  Choice choice;
  Layouts layouts;
  std::vector<Route> routes;
  std::vector<Rejection> rejected;
  /// The estimate for one iteration, with the moves of its operands.
  int64_t cycles = 0;
};

struct NodePlan {
  Placement main;
  /// Absent if the results are whole, or if the next node adds up their parts.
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

/// Throws unless the plan has a legal choice for each node, within the machine's tiles, and a
/// route that suits each operand.
void check(const Problem &problem, const Plan &plan);

} // namespace tilec::planner

#endif // TILEC_PLANNER_PROBLEM_H
