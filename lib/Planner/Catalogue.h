#ifndef TILEC_LIB_PLANNER_CATALOGUE_H
#define TILEC_LIB_PLANNER_CATALOGUE_H

#include "Choices.h"
#include "Router.h"

namespace tilec::planner {

/// A choice with its layouts and the price of its kernels.
struct Candidate {
  Choice choice;
  std::vector<LayoutId> operands, results;
  int64_t partials = 0;
  int64_t cycles = 0, calls = 0, scratchBytes = 0;
  /// Of its chunks, the share that an iteration runs.
  double share = 1;
};

/// The candidates of one signature. Operations that look alike share them.
class Catalogue {
public:
  Catalogue(Signature signature, Router &router, const Target &target)
      : signature(std::move(signature)), router(router), target(target) {}

  const std::vector<const Candidate *> &propose(const Pin &pin, const Budget &budget);
  /// The candidate that works in this layout, or null.
  const Candidate *inherit(LayoutId layout);
  /// The candidate that reads an operand in this layout, or null.
  const Candidate *reading(size_t operand, LayoutId layout);
  const Candidate &candidateFor(const Choice &choice);

  const Signature signature;

private:
  struct Shortlist {
    Pin pin;
    Budget budget;
    std::vector<const Candidate *> candidates;
  };

  Router &router;
  const Target &target;
  std::map<Choice, Candidate> candidates;
  std::deque<Shortlist> shortlists;
  std::map<LayoutId, const Candidate *> inherited;
  std::map<std::pair<size_t, LayoutId>, const Candidate *> readers;
};

} // namespace tilec::planner

#endif // TILEC_LIB_PLANNER_CATALOGUE_H
