// Pinning any weight saves about the same for each byte, so one price pins all of them or none.
// Where it pins none, some still fit in the memory that the plan leaves unused.

#include "Search.h"

#include <algorithm>

namespace tilec::planner {

void Search::pinInSpareMemory(Plan &plan, const Decision *last) const {
  if (policy.residentBytes >= 0 || problem.sharesWeights || problem.chipsInTurn > 1)
    return;
  struct Offer {
    const Decision *decision;
    size_t operand;
    int64_t bytes;
    double cycles;
  };
  std::vector<Offer> offers;
  for (const Decision *decision = last; decision; decision = decision->previous.get())
    for (size_t i = 0; i < decision->ways.size(); ++i) {
      const PricedRoute &way = decision->ways[i];
      if (way.kind != Route::Kind::Spread || router[decision->candidate->operands[i]].serial)
        continue;
      const Step &step = steps[decision->node];
      PricedRoute pinned = router.pinned(decision->candidate->operands[i], step.needs[i].amount);
      offers.push_back({decision, i, std::max<int64_t>(1, pinned.residentBytes - way.residentBytes),
                        double(way.cycles * step.iterations)});
    }
  std::ranges::stable_sort(offers, std::greater(),
                           [](const Offer &offer) { return offer.cycles / double(offer.bytes); });

  // Another attempt, because the allocator found no room, would not be worth these few cycles.
  constexpr int64_t margin = 32768;
  Estimate &estimate = plan.estimate;
  int64_t spare = policy.transientBytes - estimate.transientBytes - estimate.residentBytes +
                  weightBytes() * (policy.weightsPerChip ? problem.target.chips : 1) -
                  estimate.tableEntries - margin;
  for (auto [decision, operand, bytes, cycles] : offers) {
    if (bytes > spare)
      continue;
    spare -= bytes;
    estimate.residentBytes += bytes;
    estimate.cycles -= cycles;
    Placement &placement = plan.nodes[decision->node].main;
    placement.routes[operand].kind = Route::Kind::Pinned;
    placement.cycles -= decision->ways[operand].cycles;
  }
}

} // namespace tilec::planner
