#ifndef TILEC_PLANNER_PLANNER_H
#define TILEC_PLANNER_PLANNER_H

#include "tilec/Planner/Problem.h"

#include <memory>

namespace tilec::planner {

class Search;

/// Finds the prices under which the search's plan fits a tile's memory.
class Planner {
public:
  explicit Planner(const Problem &problem);
  ~Planner();

  /// The plan for exactly this policy.
  Plan solve(const Policy &policy);
  /// The quickest plan whose estimate leaves `reserve` bytes of each tile free, and `tableReserve`
  /// of the room for code and tables. Failing that, the plan of least memory.
  Plan fit(bool stream, int64_t reserve = 0, int64_t tableReserve = 0);

  /// No plan is quicker than this. It takes no search.
  double leastCycles() const;
  /// Whether some value alone is more than the tiles hold.
  bool isHopeless() const;
  /// The even share of a tile that the weights take, if each is stored once.
  int64_t weightBytes() const;
  /// Whether the weights alone are more than the tiles hold.
  bool needsStreaming() const;
  /// The bytes of a tile that the plan takes, by its own estimate.
  int64_t bytesOf(const Plan &plan) const;
  /// Of those, the ones for the runtime, code and tables.
  int64_t reservedBytesOf(const Plan &plan) const;

private:
  struct Room {
    int64_t capacity = 0, tableReserve = 0;
  };

  int64_t tableExcessOf(const Plan &plan, const Room &room) const;
  Plan refine(Policy policy, const Room &room);
  Plan relax(Plan fitting, Plan overflowing, const Room &room);

  const Problem &problem;
  std::unique_ptr<Search> search;
};

} // namespace tilec::planner

#endif // TILEC_PLANNER_PLANNER_H
