#include "Demands.h"

#include "tilec/Package/Repeats.h"
#include "tilec/Support/Parallel.h"
#include "tilec/Target/Latency.h"
#include "tilec/Target/Timing.h"
#include "tilec/Timetable/Problem.h"

#include <algorithm>

namespace tilec::schedule {
namespace {

/// Of a phase's sources, and of its destinations, only this many make wishes: the pairs would
/// otherwise grow with the square of its groups.
constexpr size_t wishingBuffers = 16;
/// Within one element, a transfer that reaches its own sender has to be cut into pieces. That costs
/// table entries, and stalls all its receivers, so it weighs this many times their load.
constexpr int64_t echoWeight = 4;
/// Keeps the sum of all stakes far from overflow.
constexpr int64_t highestStake = int64_t{1} << 40;

template <typename Key> void raise(std::map<Key, int64_t> &stakes, const Key &key, int64_t stake) {
  stakes[key] = std::max(stakes[key], stake);
}

template <typename Key>
void accumulate(std::map<Key, int64_t> &total, const std::map<Key, int64_t> &stakes,
                int64_t iterations) {
  for (const auto &[key, stake] : stakes) {
    int64_t cycles = std::min(stake, highestStake / iterations) * iterations;
    total[key] = std::min(total[key] + cycles, highestStake);
  }
}

/// What a call loses if all its operands lie together in region 0.
int64_t stakeOf(const Target &target, const Call &call) {
  Call misplaced = call;
  for (std::vector<Operand> *operands : {&misplaced.reads, &misplaced.writes})
    for (Operand &operand : *operands) {
      operand.buffer = -1;
      operand.address = target.memoryBase;
    }
  return timing::call(target, misplaced) - timing::call(target, call);
}

/// Calls on the same buffers mostly serve different tiles, so the dearest stands for them all.
Demands demandsOf(const Target &target, const ComputeStep &step) {
  Demands demands;
  for (const TileCall &tileCall : step.calls) {
    const Call &call = tileCall.call;
    if (call.kernel == Kernel::Gemm) {
      demands.mustPart.emplace(call.reads[0].buffer, call.writes[0].buffer);
      raise(demands.wishRegion1, call.reads[1].buffer, stakeOf(target, call));
    } else if (call.kernel == Kernel::Cast || call.kernel == Kernel::CastPanel) {
      raise(demands.wishToPart, {call.reads[0].buffer, call.writes[0].buffer},
            stakeOf(target, call));
    }
  }
  return demands;
}

/// For each buffer, the cycles that each tile spends sending out of it, or receiving into it.
using Traffic = std::map<int32_t, Shape>;

/// Busiest first.
std::vector<int32_t> busiestBuffers(const Traffic &traffic) {
  std::vector<std::pair<int64_t, int32_t>> ranked;
  for (const auto &[buffer, cycles] : traffic)
    ranked.emplace_back(std::ranges::max(cycles), buffer);
  std::ranges::sort(ranked, std::greater());
  std::vector<int32_t> buffers;
  for (auto [cycles, buffer] : std::span(ranked).first(std::min(ranked.size(), wishingBuffers)))
    buffers.push_back(buffer);
  return buffers;
}

/// In one element, sending and receiving take turns, so the shorter is no longer hidden.
int64_t cyclesLostByTurns(const Shape &sending, const Shape &receiving) {
  int64_t most = 0;
  for (size_t tile = 0; tile < sending.size(); ++tile)
    most = std::max(most, std::min(sending[tile], receiving[tile]));
  return most;
}

bool hasLongEcho(const Target &target, const TransferGroup &group) {
  return std::ranges::any_of(group.transfers, [&](const Transfer &transfer) {
    return timing::transferLength(target, transfer.bytes, transfer.paired) > Latencies::shortest &&
           std::ranges::binary_search(group.receiversOf(transfer), transfer.sender);
  });
}

Demands demandsOf(const Target &target, const ExchangeStep &step) {
  Demands demands;
  Traffic sent, received;
  for (const TransferGroup &group : step.groups) {
    Shape &sending = sent.try_emplace(group.sourceBuffer, target.totalTiles()).first->second;
    Shape &receiving =
        received.try_emplace(group.destinationBuffer, target.totalTiles()).first->second;
    std::vector<timetable::SideLoads> loads = timetable::loadsByTile({target, {&group, 1}});
    for (size_t tile = 0; tile < loads.size(); ++tile) {
      sending[tile] += loads[tile].sending;
      receiving[tile] += loads[tile].receiving;
    }
    if (hasLongEcho(target, group))
      raise(demands.wishToPart, {group.sourceBuffer, group.destinationBuffer},
            echoWeight * std::ranges::max(receiving));
  }

  std::vector<int32_t> destinations = busiestBuffers(received);
  for (int32_t source : busiestBuffers(sent))
    for (int32_t destination : destinations)
      if (int64_t stake = cyclesLostByTurns(sent[source], received[destination]))
        raise(demands.wishToPart, {source, destination}, stake);
  return demands;
}

} // namespace

Demands demandsOf(const Target &target, const Program &program) {
  std::vector<Demands> byStep(program.steps.size());
  parallelFor(std::ssize(byStep), [&](int64_t index) {
    if (const auto *compute = std::get_if<ComputeStep>(&program.steps[index]))
      byStep[index] = demandsOf(target, *compute);
    else if (const auto *exchange = std::get_if<ExchangeStep>(&program.steps[index]))
      byStep[index] = demandsOf(target, *exchange);
  });

  Demands all;
  Shape executions = executionsByStep(program);
  for (int32_t index = 0; index < std::ssize(byStep); ++index) {
    int64_t iterations = executions[index];
    all.mustPart.merge(byStep[index].mustPart);
    accumulate(all.wishToPart, byStep[index].wishToPart, iterations);
    accumulate(all.wishRegion1, byStep[index].wishRegion1, iterations);
  }
  return all;
}

} // namespace tilec::schedule
