#include "ListSchedulers.h"

#include "Reservations.h"

#include "tilec/Target/TileLists.h"

#include <queue>
#include <tuple>

namespace tilec::timetable {
namespace {

/// A block, and the cycle at which it would best go.
struct Slot {
  int32_t cycle = 0, block = 0;
};

/// A stable radix sort, for cycles that are not negative. Sorting is otherwise most of the work.
void sortByCycle(std::vector<Slot> &slots) {
  constexpr int digitBits = 10, digits = 1 << digitBits;
  int32_t last = slots.empty() ? 0 : std::ranges::max(slots, {}, &Slot::cycle).cycle;
  for (int shift = 0; int64_t{last} >> shift > 0; shift += digitBits) {
    TileLists<Slot> byDigit(digits, [&](const auto &add) {
      for (Slot slot : slots)
        add((slot.cycle >> shift) % digits, slot);
    });
    slots = std::move(byDigit).joined();
  }
}

/// Both tiles of a pair are busy with a paired transfer, so they count as one sender.
int32_t portOf(const Route &route) { return route.paired ? route.sender & ~1 : route.sender; }

int32_t latencyToQueue(const Instance &instance, const Latencies &latencies, const Block &block) {
  return latencies.between(block.route.sender, instance.traffic.sets[block.queue].front(),
                           block.route.paired);
}

/// The total length of one round's blocks, for each port and each queue.
struct Backlog {
  Backlog(const Instance &instance, std::span<const int32_t> round)
      : ofPort(instance.traffic.tiles), ofQueue(instance.traffic.sets.size()) {
    for (int32_t index : round)
      add(instance.blocks[index], 1);
  }

  void add(const Block &block, int32_t sign) {
    ofPort[portOf(block.route)] += sign * block.length;
    ofQueue[block.queue] += sign * block.length;
  }

  std::vector<int32_t> ofPort, ofQueue;
};

/// A block's slot is its place in its queue plus or minus its place with its sender, in cycles and
/// modulo the time that the busiest of them needs. That is a Latin square, if the blocks are equal.
std::vector<Slot> rotationOf(const Instance &instance, std::span<const int32_t> round, Turn turn) {
  Backlog total(instance, round), before(instance, {});
  std::vector<int32_t> periods = total.ofQueue;
  for (int32_t index : round) {
    const Block &block = instance.blocks[index];
    periods[block.queue] = std::max(periods[block.queue], total.ofPort[portOf(block.route)]);
  }
  std::vector<Slot> slots;
  slots.reserve(round.size());
  for (int32_t index : round) {
    const Block &block = instance.blocks[index];
    int32_t period = periods[block.queue], sent = before.ofPort[portOf(block.route)];
    int32_t cycle = before.ofQueue[block.queue] + (turn == Turn::Same ? period - sent : sent);
    slots.push_back({cycle < period ? cycle : cycle - period, index});
    before.add(block, 1);
  }
  sortByCycle(slots);
  return slots;
}

/// A schedule in the making.
struct Builder {
  Builder(const Instance &instance, const Latencies &latencies,
          Direction direction = Direction::Forward)
      : instance(instance), reservations(instance, latencies, direction),
        starts(instance.blocks.size()) {}

  void place(int32_t block, int32_t start) {
    reservations.reserve(instance.blocks[block], start);
    starts[block] = start;
  }
  void placeInOrder(std::span<const Slot> slots) {
    for (Slot slot : slots)
      place(slot.block, reservations.earliest(instance.blocks[slot.block], 0));
  }
  BlockSchedule finish() { return {std::move(starts), reservations.makespan()}; }

  const Instance &instance;
  Reservations reservations;
  std::vector<int32_t> starts;
};

/// Runs one round of `dispatch`.
class Dispatcher {
public:
  Dispatcher(Builder &builder, const Latencies &latencies, std::span<const int32_t> round)
      : builder(builder), instance(builder.instance), latencies(latencies),
        backlog(instance, round) {
    std::vector<Slot> slots = rotationOf(instance, round, Turn::Opposite);
    queues = {instance.traffic.sets.size(), [&](const auto &add) {
                for (Slot slot : slots)
                  add(instance.blocks[slot.block].queue, slot.block);
              }};
  }

  void run() {
    for (int32_t queue : queues.tiles())
      events.push({0, backlog.ofQueue[queue], queue, queues[queue]});
    while (!events.empty()) {
      Event event = events.top();
      events.pop();
      serve(event);
    }
  }

private:
  /// A queue that is free from `cycle` on.
  struct Event {
    int32_t cycle, backlog, queue;
    std::span<int32_t> waiting;

    /// The greatest is served first.
    bool operator<(const Event &other) const {
      return std::tie(other.cycle, backlog, other.queue) < std::tie(cycle, other.backlog, queue);
    }
  };

  /// How far into a queue to look. Trying a multicast takes a look at each of its receivers.
  static constexpr size_t unicastWindow = 24, multicastWindow = 8;
  /// A cycle of waiting weighs as much as this many of a sender's backlog.
  static constexpr int64_t waitWeight = 4;

  void serve(const Event &event) {
    size_t window = event.queue < instance.traffic.tiles ? unicastWindow : multicastWindow;
    int64_t leastCost = INT64_MAX;
    int32_t chosen = 0, start = 0, arrival = 0;
    for (int32_t at = 0; at < std::min(window, event.waiting.size()); ++at) {
      const Block &block = instance.blocks[event.waiting[at]];
      int64_t urgency = backlog.ofPort[portOf(block.route)];
      // An echo needs a listener as well, and would starve if it did not take its first chance.
      urgency += block.route.receivers == event.queue ? 0 : block.length;
      if (-urgency >= leastCost)
        continue;
      int32_t latency = latencyToQueue(instance, latencies, block);
      int32_t earliest = builder.reservations.earliest(block, std::max(0, event.cycle - latency));
      if (int64_t cost = waitWeight * (earliest + latency - event.cycle) - urgency;
          cost < leastCost)
        std::tie(leastCost, chosen, start, arrival) =
            std::tuple(cost, at, earliest, earliest + latency);
    }

    auto first = event.waiting.begin();
    std::rotate(first, first + chosen, first + chosen + 1);
    const Block &block = instance.blocks[*first];
    builder.place(*first, start);
    backlog.add(block, -1);
    if (event.waiting.size() > 1)
      events.push({arrival + block.length, backlog.ofQueue[event.queue], event.queue,
                   event.waiting.subspan(1)});
  }

  Builder &builder;
  const Instance &instance;
  const Latencies &latencies;
  Backlog backlog;
  TileLists<int32_t> queues;
  std::priority_queue<Event> events;
};

/// Places the blocks of a schedule that ran the other way, beginning with those that ended last.
BlockSchedule reflect(const Instance &instance, const Latencies &latencies,
                      const BlockSchedule &schedule, Direction direction) {
  std::vector<Slot> slots;
  slots.reserve(instance.blocks.size());
  for (int32_t index = 0; index < std::ssize(instance.blocks); ++index) {
    // Half way between the end at the sender and that at the receivers.
    const Block &block = instance.blocks[index];
    int32_t half = latencyToQueue(instance, latencies, block) / 2;
    int32_t end =
        schedule.starts[index] + block.length + (direction == Direction::Backward ? half : -half);
    slots.push_back({schedule.makespan - end, index});
  }
  sortByCycle(slots);
  Builder builder(instance, latencies, direction);
  builder.placeInOrder(slots);
  return builder.finish();
}

} // namespace

BlockSchedule rotate(const Instance &instance, const Latencies &latencies, Turn turn) {
  Builder builder(instance, latencies);
  for (const std::vector<int32_t> &round : instance.rounds)
    builder.placeInOrder(rotationOf(instance, round, turn));
  return builder.finish();
}

BlockSchedule dispatch(const Instance &instance, const Latencies &latencies) {
  Builder builder(instance, latencies);
  for (const std::vector<int32_t> &round : instance.rounds)
    Dispatcher(builder, latencies, round).run();
  return builder.finish();
}

BlockSchedule justify(const Instance &instance, const Latencies &latencies,
                      const BlockSchedule &schedule) {
  return reflect(instance, latencies, reflect(instance, latencies, schedule, Direction::Backward),
                 Direction::Forward);
}

} // namespace tilec::timetable
