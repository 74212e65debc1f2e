#include "tilec/Allocator/Solver.h"

#include "Placement.h"

#include <algorithm>

namespace tilec::allocator {

static Problem withMoreRoom(Problem problem, int64_t bytes) {
  auto lower = [&](int64_t &bound) { bound = std::max(bound - bytes, -addressLimit); };
  lower(problem.arena.begin);
  for (Buffer &buffer : problem.buffers)
    lower(buffer.allowed.begin);
  return problem;
}

/// The caller has to find the missing bytes somewhere, so it pays to ask for few: bisects between
/// the least conceivable shortfall and the best known.
static Solution reduceShortfall(const Problem &problem, Solution best, int64_t work) {
  constexpr int64_t attempts = 5;
  int64_t least =
      std::max<int64_t>(1, peakLiveBytes(problem) - (problem.arena.end - problem.arena.begin));
  for (int64_t attempt = 0; attempt < attempts && least < best.shortfall; ++attempt) {
    int64_t room = attempt == 0 ? least : least + (best.shortfall - least) / 2;
    if (std::optional<Solution> found = search(withMoreRoom(problem, room), work / attempts))
      best = measure(problem, std::move(found->addresses));
    else
      least = room + 1;
  }
  return best;
}

Solution allocate(const Problem &problem, int64_t work) {
  Solution greedy = allocateGreedily(problem);
  if (greedy.fits())
    return greedy;
  int64_t reserve = work / 4;
  std::optional<Solution> found = search(problem, work - reserve);
  return grantWishes(Instance(problem), found
                                            ? std::move(*found)
                                            : reduceShortfall(problem, std::move(greedy), reserve));
}

} // namespace tilec::allocator
