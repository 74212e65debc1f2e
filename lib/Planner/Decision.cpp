#include "Step.h"
#include "tilec/Support/Text.h"

namespace tilec::planner {

namespace {

std::string whyItLost(const Decision &rival, const Decision &winner) {
  if (rival.overflow)
    return fmt::format("needs {} bytes more than a tile has free", withCommas(rival.overflow));
  if (rival.cycles > winner.cycles)
    return fmt::format("about {} cycles slower", withCommas(rival.cycles - winner.cycles));
  if (rival.candidate->partials > winner.candidate->partials)
    return fmt::format("quicker here, but its {} partial results cost more to combine",
                       rival.candidate->partials);
  return "as quick here, but the operations around it cost more cycles or memory";
}

} // namespace

Placement placementOf(const Decision &decision, const Router &router) {
  const Candidate &chosen = *decision.candidate;
  Placement placement{decision.catalogue->signature, chosen.choice, {.partials = chosen.partials}};
  for (LayoutId layout : chosen.operands)
    placement.layouts.operands.push_back(router[layout]);
  for (LayoutId layout : chosen.results)
    placement.layouts.results.push_back(router[layout]);
  for (const PricedRoute &way : decision.ways)
    placement.routes.push_back(
        {way.kind, way.stage == noLayout ? std::nullopt : std::optional(router[way.stage])});
  placement.cycles = decision.cycles;
  if (!decision.rivals)
    return placement;

  for (const Decision &rival : *decision.rivals)
    if (const Choice &choice = rival.candidate->choice; rival.candidate != &chosen) {
      Rule rule = ruleFor(placement.signature, choice);
      placement.rejected.push_back(
          {describe(rule, choice), whyItLost(rival, decision), rival.cycles, pinOf(rule, choice)});
    }
  return placement;
}

} // namespace tilec::planner
