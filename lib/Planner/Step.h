#ifndef TILEC_LIB_PLANNER_STEP_H
#define TILEC_LIB_PLANNER_STEP_H

#include "Catalogue.h"

#include <memory>

namespace tilec::planner {

/// What a partial plan did last, and how it got there.
struct Decision {
  std::shared_ptr<const Decision> previous;
  size_t node = 0;
  const Catalogue *catalogue = nullptr;
  const Candidate *candidate = nullptr;
  std::vector<Itinerary> ways;
  /// The cycles of this step for one iteration, and the bytes that it needs beyond the budget.
  int64_t cycles = 0, overflow = 0;
  /// The best few other decisions at this step. They have no `previous` and no `ways`.
  std::shared_ptr<const std::vector<Decision>> rivals;
};

/// A plan for the nodes so far.
struct State {
  /// Cycles, plus the prices of memory.
  double score = 0;
  Estimate estimate;
  /// The values that are yet to be used, with their layouts.
  std::vector<std::pair<size_t, LayoutId>> live;
  std::shared_ptr<const Decision> last;

  LayoutId layoutOf(size_t value) const;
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
  /// Of inputs that wait for a later step.
  int64_t waitingBytes = 0;
};

/// Prices a step, for one state before it and one candidate.
class Pricer {
public:
  /// A value is last needed by node `lastUse[value]`. Numbers past the problem's values are those
  /// of partial results.
  Pricer(const Problem &problem, const Policy &policy, const std::vector<size_t> &lastUse,
         Router &router)
      : problem(problem), policy(policy), lastUse(lastUse), router(router) {}

  struct Quote {
    double score = 0;
    int64_t cycles = 0, peakBytes = 0, residentBytes = 0, tableEntries = 0, calls = 0;
    std::vector<Itinerary> ways;
  };

  /// No state's quote for this candidate has a lower score.
  double lowerBound(const Step &step, const Candidate &candidate) const;
  Quote quote(const Step &step, const State &state, const Candidate &candidate);
  State apply(const Step &step, const State &state, const Candidate &candidate, Quote quote) const;
  int64_t liveBytes(const State &state) const;

private:
  bool diesAt(const Step &step, size_t value) const;
  bool isTransient(size_t value) const;
  Itinerary choose(const Step &step, const State &state, const Candidate &candidate, size_t operand,
                   bool hasPhase, int64_t room);
  int64_t peakOf(const Step &step, const State &state, const Candidate &candidate,
                 const std::vector<Itinerary> &ways) const;

  const Problem &problem;
  const Policy &policy;
  const std::vector<size_t> &lastUse;
  Router &router;
  std::vector<Itinerary> options;
};

} // namespace tilec::planner

#endif // TILEC_LIB_PLANNER_STEP_H
