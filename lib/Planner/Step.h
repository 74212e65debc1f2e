#ifndef TILEC_LIB_PLANNER_STEP_H
#define TILEC_LIB_PLANNER_STEP_H

#include "Catalogue.h"

#include <algorithm>
#include <memory>

namespace tilec::planner {

/// What a partial plan did last, and how it got there.
struct Decision {
  std::shared_ptr<const Decision> previous;
  size_t node = 0;
  const Catalogue *catalogue = nullptr;
  const Candidate *candidate = nullptr;
  std::vector<PricedRoute> ways;
  /// The cycles of this step for one iteration, and the bytes that it needs beyond the budget.
  int64_t cycles = 0, overflow = 0;
  /// The best few other decisions at this step. They have no `previous` and no `ways`.
  std::shared_ptr<const std::vector<Decision>> rivals;
  bool isFinisher = false;
};

/// Frees a chain of decisions one at a time, since its destructors would recurse.
inline void unwind(std::shared_ptr<const Decision> last) {
  while (last && last.use_count() == 1)
    last = last->previous;
}

/// The decision with its layouts spelled out, and the reasons why its rivals lost.
Placement placementOf(const Decision &decision, const Router &router);

/// A plan for the nodes so far.
struct State {
  /// Cycles, plus the prices of memory.
  double score = 0;
  Estimate estimate;
  /// The values that are yet to be used, with their layouts.
  std::vector<std::pair<size_t, LayoutId>> live;
  std::shared_ptr<const Decision> last;
  /// Of the outputs that only wait for the end. Their layouts no longer matter.
  int64_t finishedBytes = 0;

  LayoutId layoutOf(size_t value) const {
    auto found = std::ranges::find(live, value, &std::pair<size_t, LayoutId>::first);
    return found == live.end() ? noLayout : found->second;
  }
};

/// An operand, as one step of the search sees it.
struct Need {
  enum class From : uint8_t { Value, Host, Weight, Stream };

  From from = From::Value;
  size_t value = 0;
  int32_t view = 0;
  bool isIdentity = false;
  /// A weight's tensors, or an input's even share of a tile's bytes.
  int64_t amount = 1;
  /// For a weight: where another program keeps it.
  LayoutId home = noLayout;
  /// The iterations that one delivery of a stream, or one move of an unchanging value, can serve.
  int64_t servedIterations = 1;
  /// If not 0, the value is resident and may lie wherever suits this use. It has so many layers.
  int64_t freeLayers = 0;
};

/// One operation to place: a node, or the finisher of one.
struct Step {
  size_t node = 0;
  Node::Kind kind = Node::Kind::Compute;
  Catalogue *catalogue = nullptr;
  std::vector<Need> needs;
  /// Where the results go, if they are whole and if they are partial.
  std::vector<size_t> results, partialResults;
  int64_t iterations = 1;
  /// For a source, a slice or a stack: how many tensors of the candidate's layout it holds.
  int64_t layers = 1;
  /// Of inputs and stacks that have their memory already, and get their layout at a later step.
  int64_t waitingBytes = 0;
  bool isFinisher = false;
  /// For a source: the layout that suits its chief use.
  const Candidate *suggested = nullptr;
};

} // namespace tilec::planner

#endif // TILEC_LIB_PLANNER_STEP_H
