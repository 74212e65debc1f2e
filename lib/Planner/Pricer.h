#ifndef TILEC_LIB_PLANNER_PRICER_H
#define TILEC_LIB_PLANNER_PRICER_H

#include "Step.h"

namespace tilec::planner {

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
    std::vector<PricedRoute> ways;
  };

  /// No state's quote for this candidate has a lower score.
  double lowerBound(const Step &step, const Candidate &candidate) const;
  Quote quote(const Step &step, const State &state, const Candidate &candidate);
  State apply(const Step &step, const State &state, const Candidate &candidate, Quote quote) const;
  int64_t liveBytes(const State &state) const;
  /// Keeps of these live values only their bytes.
  void retire(State &state, const std::function<bool(size_t)> &isFinished) const;

private:
  bool diesAt(const Step &step, size_t value) const;
  int64_t transientBytes(size_t value, LayoutId layout) const;
  bool isTransient(size_t value) const;
  /// Whether the kernels update an operand in place that must also stay as it is.
  bool needsCopy(const Step &step, size_t operand, const PricedRoute &way) const;
  int64_t outputPaddingCycles(const Step &step, const Candidate &candidate) const;
  void addWeightRoutes(const Need &need, LayoutId to);
  PricedRoute choose(const Step &step, const State &state, const Candidate &candidate,
                     size_t operand, bool hasPhase, int64_t room);
  int64_t peakOf(const Step &step, const State &state, const Candidate &candidate,
                 const std::vector<PricedRoute> &ways) const;

  const Problem &problem;
  const Policy &policy;
  const std::vector<size_t> &lastUse;
  Router &router;
  std::vector<PricedRoute> options;
};

} // namespace tilec::planner

#endif // TILEC_LIB_PLANNER_PRICER_H
