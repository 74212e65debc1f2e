// Which weights the host sends on each run, and when.

#include "Search.h"

#include <algorithm>

namespace tilec::planner {

void Search::chooseStreams(std::vector<Step> &all) const {
  if (policy.residentBytes < 0)
    return;
  // Streaming a weight has a fixed price, which the small ones are not worth.
  constexpr int64_t smallest = 64, mostDeliveries = 128;
  auto isSmall = [&](const Weight &weight) {
    return weight.tileBytes < smallest * std::min(all[weight.node].iterations, mostDeliveries) ||
           all[weight.node].needs[weight.operand].home != noLayout;
  };
  int64_t room = policy.residentBytes - sharedWeightBytes;
  for (const Weight &weight : weights)
    room -= isSmall(weight) ? weight.tileBytes : 0;
  for (const Weight &weight : weights) {
    if (isSmall(weight))
      continue;
    if (weight.tileBytes <= room)
      room -= weight.tileBytes;
    else
      all[weight.node].needs[weight.operand].from = Need::From::Stream;
  }
  holdStreams(all);
}

// A loop whose iterations all read the same weights can have them sent once, if there is room. Only
// an innermost loop does, since those inside it would need that room more.
void Search::holdStreams(std::vector<Step> &all) const {
  constexpr int64_t shareOfRoom = 3;
  Shape heldBytes(problem.loops.size(), 0);
  for (const Weight &weight : weights) {
    Need &need = all[weight.node].needs[weight.operand];
    const Value &value = problem.values[need.value];
    int64_t number = problem.nodes[weight.node].loop, bytes = weight.tileBytes / value.layers;
    if (need.from != Need::From::Stream || number < 0 || number == value.loop ||
        std::ranges::count(problem.loops, number, &Loop::parent) ||
        heldBytes[number] + bytes > policy.transientBytes / shareOfRoom)
      continue;
    const Loop &loop = problem.loops[number];
    heldBytes[number] += bytes;
    need.servedIterations = loop.count;
    for (size_t index = loop.first; index <= loop.last; ++index)
      all[index].waitingBytes += bytes;
  }
}

} // namespace tilec::planner
