#include "tilec/Timetable/Problem.h"

#include "tilec/Target/Latency.h"
#include "tilec/Target/Timing.h"

#include <algorithm>

namespace tilec::timetable {

std::vector<SideLoads> loadsByTile(const Problem &problem) {
  std::vector<SideLoads> loads(problem.target.totalTiles());
  for (const TransferGroup &group : problem.groups) {
    Shape bySet(group.receiverStarts.size() - 1);
    for (const Transfer &transfer : group.transfers) {
      int64_t length = timing::transferLength(problem.target, transfer.bytes, transfer.paired);
      loads[transfer.sender].sending += length;
      if (int32_t partner = transfer.sender ^ 1; transfer.paired && partner < std::ssize(loads))
        loads[partner].sending += length;
      bySet[transfer.receivers] += length;
    }
    for (int32_t set = 0; set < std::ssize(bySet); ++set)
      for (int32_t tile : group.receiverSet(set))
        loads[tile].receiving += bySet[set];
  }
  return loads;
}

int64_t loadOf(const Problem &problem) {
  return std::ranges::max(loadsByTile(problem), {}, &SideLoads::larger).larger();
}

int64_t makespanOf(const Problem &problem) {
  Latencies latencies(problem.target);
  int64_t makespan = 0;
  for (const TransferGroup &group : problem.groups)
    for (const Transfer &transfer : group.transfers) {
      int64_t end =
          transfer.start + timing::transferLength(problem.target, transfer.bytes, transfer.paired);
      if (end + Latencies::longest > makespan)
        for (int32_t tile : group.receiversOf(transfer))
          makespan =
              std::max(makespan, end + latencies.between(transfer.sender, tile, transfer.paired));
    }
  return makespan;
}

} // namespace tilec::timetable
