#ifndef TILEC_TIMETABLE_SOLVER_H
#define TILEC_TIMETABLE_SOLVER_H

#include "tilec/Timetable/Problem.h"

#include <memory>

namespace tilec::timetable {

struct Timetable {
  /// One for each transfer, group by group.
  std::vector<int32_t> starts;
  int64_t makespan = 0;

  void assignTo(std::span<TransferGroup> groups) const;
};

/// A transfer that reaches its own sender, may write the element that it reads there, and is longer
/// than its latency. It clashes with itself, whatever its start.
struct SelfClash {
  int32_t group = 0, index = 0;
  /// It would be safe in pieces of this many bytes. 0 if one word is too long.
  int32_t safeBytes = 0;
};

/// In the order of the transfers.
std::vector<SelfClash> findSelfClashes(const Problem &problem);

/// Finds timetables, and remembers them: phases, or chips of one phase, that differ only in their
/// addresses are solved once. The result depends on the arguments alone, and threads may share a
/// solver.
class Solver {
public:
  Solver();
  ~Solver();

  /// Stops improving at the makespan `goodEnough`. Throws if a transfer clashes with itself.
  Timetable solve(const Problem &problem, int64_t goodEnough = 0);

private:
  class Memo;
  std::unique_ptr<Memo> memo;
};

} // namespace tilec::timetable

#endif // TILEC_TIMETABLE_SOLVER_H
