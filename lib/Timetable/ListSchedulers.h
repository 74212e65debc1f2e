#ifndef TILEC_LIB_TIMETABLE_LISTSCHEDULERS_H
#define TILEC_LIB_TIMETABLE_LISTSCHEDULERS_H

#include "Instance.h"

#include "tilec/Target/Latency.h"

/// Each takes the blocks in an order of its own, and gives each its earliest start.
namespace tilec::timetable {

struct BlockSchedule {
  /// One for each block.
  std::vector<int32_t> starts;
  int32_t makespan = 0;
};

enum class Turn : uint8_t { Opposite, Same };

/// Each queue goes round its senders, and each sender round its queues, in the same direction or in
/// opposite ones. Where a group of tiles exchanges equal blocks, no two then meet, and latencies
/// change only a little from one block to the next.
BlockSchedule rotate(const Instance &instance, const Latencies &latencies, Turn turn);

/// The queue that is free first takes a block that can come soon from a sender with much left to
/// do. This is slower, and better on irregular traffic.
BlockSchedule dispatch(const Instance &instance, const Latencies &latencies);

/// Packs a schedule against its end, last block first, and then against its start again. The
/// blocks that were late are thereby placed ahead of those that had slack.
BlockSchedule justify(const Instance &instance, const Latencies &latencies,
                      const BlockSchedule &schedule);

} // namespace tilec::timetable

#endif // TILEC_LIB_TIMETABLE_LISTSCHEDULERS_H
