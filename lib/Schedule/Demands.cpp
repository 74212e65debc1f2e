#include "Demands.h"

#include "tilec/Support/Parallel.h"
#include "tilec/Target/Timing.h"

#include <algorithm>

namespace tilec::schedule {
namespace {

/// Of a phase's sources, and of its destinations, only this many make wishes: the pairs would
/// otherwise grow with the square of its groups.
constexpr size_t wishingBuffers = 8;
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

/// For each buffer, the words that each tile moves out of it, or into it.
using Traffic = std::map<int32_t, Shape>;

void addTraffic(const TransferGroup &group, Shape &sent, Shape &received) {
  Shape wordsBySet(group.receiverStarts.size() - 1);
  for (const Transfer &transfer : group.transfers) {
    int64_t words = transfer.bytes / (transfer.paired ? 8 : 4);
    sent[transfer.sender] += words;
    wordsBySet[transfer.receivers] += words;
  }
  for (size_t set = 0; set < wordsBySet.size(); ++set)
    for (int32_t at = group.receiverStarts[set]; at < group.receiverStarts[set + 1]; ++at)
      received[group.receiverTiles[at]] += wordsBySet[set];
}

/// Pairs of the busiest tile's words and the buffer, heaviest first.
std::vector<std::pair<int64_t, int32_t>> heaviest(const Traffic &traffic) {
  std::vector<std::pair<int64_t, int32_t>> buffers;
  for (const auto &[buffer, words] : traffic)
    buffers.emplace_back(std::ranges::max(words), buffer);
  std::ranges::sort(buffers, std::greater());
  buffers.resize(std::min(buffers.size(), wishingBuffers));
  return buffers;
}

/// In one element, sending and receiving take turns, so the shorter is no longer hidden.
Demands demandsOf(const Target &target, const ExchangeStep &step) {
  Traffic sent, received;
  for (const TransferGroup &group : step.groups)
    addTraffic(group, sent.try_emplace(group.sourceBuffer, target.totalTiles()).first->second,
               received.try_emplace(group.destinationBuffer, target.totalTiles()).first->second);

  Demands demands;
  auto destinations = heaviest(received);
  for (auto [wordsOut, source] : heaviest(sent))
    for (auto [wordsIn, destination] : destinations)
      demands.wishToPart[{source, destination}] =
          timing::exchange(std::min(wordsOut, wordsIn)) - timing::exchange(0);
  return demands;
}

} // namespace

Demands demandsOf(const Target &target, const Program &program, const Usage &usage) {
  std::vector<Demands> byStep(program.steps.size());
  parallelFor(std::ssize(byStep), [&](int64_t index) {
    if (const auto *compute = std::get_if<ComputeStep>(&program.steps[index]))
      byStep[index] = demandsOf(target, *compute);
    else if (const auto *exchange = std::get_if<ExchangeStep>(&program.steps[index]))
      byStep[index] = demandsOf(target, *exchange);
  });

  Demands all;
  for (int32_t index = 0; index < std::ssize(byStep); ++index) {
    int64_t iterations = std::max<int64_t>(product(usage.countsAround(index)), 1);
    all.mustPart.merge(byStep[index].mustPart);
    accumulate(all.wishToPart, byStep[index].wishToPart, iterations);
    accumulate(all.wishRegion1, byStep[index].wishRegion1, iterations);
  }
  return all;
}

} // namespace tilec::schedule
