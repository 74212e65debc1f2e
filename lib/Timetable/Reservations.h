#ifndef TILEC_LIB_TIMETABLE_RESERVATIONS_H
#define TILEC_LIB_TIMETABLE_RESERVATIONS_H

#include "Instance.h"
#include "Timeline.h"

#include "tilec/Target/Latency.h"

namespace tilec::timetable {

/// Going backward, cycles are counted from the end of the phase, and a block's "start" is the cycle
/// at which its sender finishes.
enum class Direction : uint8_t { Forward, Backward };

/// What the blocks placed so far hold, on every tile.
class Reservations {
public:
  Reservations(const Instance &instance, const Latencies &latencies,
               Direction direction = Direction::Forward)
      : instance(instance), latencies(latencies), direction(direction),
        sending(instance.traffic.tiles), receiving(sending.size()), contended(sending.size()) {}

  /// The first start from `start` on at which all that the block needs is free, in a gap or not.
  int32_t earliest(const Block &block, int32_t start) {
    for (int32_t tried = -1; tried != start;) {
      tried = start;
      forEachHold(block, [&](const Timeline &timeline, int32_t delay, int32_t length) {
        start = timeline.firstFree(start + delay, length) - delay;
      });
    }
    return start;
  }

  void reserve(const Block &block, int32_t start) {
    forEachHold(block, [&](Timeline &timeline, int32_t delay, int32_t length) {
      timeline.hold(start + delay, length, instance.shortest);
      end = std::max(end, start + delay + length);
    });
    if (end > lastCycle)
      refuseLongPhase();
  }

  int32_t makespan() const { return end; }

private:
  /// Calls visit(timeline, delay after the start, length), once for each timeline.
  template <typename Visit> void forEachHold(const Block &block, const Visit &visit) {
    const Route &route = block.route;
    auto hold = [&](Timeline &timeline, int32_t from, int32_t to) {
      visit(timeline, direction == Direction::Forward ? from : -to, block.length + to - from);
    };
    hold(sending[route.sender], 0, 0);
    if (route.paired)
      hold(sending[route.sender ^ 1], 0, 0);
    if (route.readsContended && !(route.echoes && route.writesContended))
      hold(contended[route.sender], 0, 0);
    for (int32_t tile : instance.traffic.sets[route.receivers]) {
      int32_t latency = latencies.between(route.sender, tile, route.paired);
      hold(receiving[tile], latency, latency);
      if (route.writesContended)
        hold(contended[tile], tile == route.sender && route.readsContended ? 0 : latency, latency);
    }
  }

  const Instance &instance;
  const Latencies &latencies;
  Direction direction;
  std::vector<Timeline> sending, receiving, contended;
  int32_t end = 0;
};

} // namespace tilec::timetable

#endif // TILEC_LIB_TIMETABLE_RESERVATIONS_H
