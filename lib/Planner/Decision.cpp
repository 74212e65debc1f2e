#include "Step.h"
#include "tilec/Support/Text.h"

#include <set>

namespace tilec::planner {

namespace {

std::string whyItLost(const Decision &rival, const Decision &winner) {
  if (rival.overflow)
    return fmt::format("needs {} bytes more than a tile has free", withCommas(rival.overflow));
  if (rival.cycles > winner.cycles)
    return fmt::format("an estimated {:.1f}% slower",
                       std::max(0.1, 100.0 * double(rival.cycles - winner.cycles) /
                                         double(std::max<int64_t>(1, winner.cycles))));
  if (rival.candidate->partials > winner.candidate->partials)
    return fmt::format("quicker here, but its {} partial results cost more to combine",
                       rival.candidate->partials);
  return "as quick here, but the operations around it cost more cycles or memory";
}

/// A choice in words, with any finer point in which it differs from the chosen one.
std::string describeBeside(const Rule &rule, const Choice &choice, const Pin &chosen) {
  Pin pin = pinOf(rule, choice);
  std::string text = describe(rule, choice);
  if (pin.paired != chosen.paired)
    text += choice.paired ? ", paired" : ", not paired";
  if (!rule.isProduct && pin.swap != chosen.swap)
    text += ", the other element order";
  if (choice.panelAxis >= 0 && chosen.panel &&
      chosen.panel->first != rule.axes[choice.panelAxis].name)
    text += ", with the panels along " + rule.axes[choice.panelAxis].name;
  if (pin.grid == chosen.grid && pin.blocks != chosen.blocks)
    text += ", other blocks";
  return text;
}

/// The search keeps one choice several times, after different choices for earlier operations.
std::vector<Rejection> rejectionsOf(const Decision &winner) {
  const Signature &signature = winner.catalogue->signature;
  const Choice &chosen = winner.candidate->choice;
  Rule chosenRule = ruleFor(signature, chosen);
  Pin chosenPin = pinOf(chosenRule, chosen);
  std::set<std::string> shown = {describe(chosenRule, chosen)};
  std::vector<Rejection> rejections;
  for (const Decision &rival : *winner.rivals) {
    const Choice &choice = rival.candidate->choice;
    Rule rule = ruleFor(signature, choice);
    if (std::string text = describeBeside(rule, choice, chosenPin); shown.insert(text).second)
      rejections.push_back({text, whyItLost(rival, winner), rival.cycles, pinOf(rule, choice)});
  }
  return rejections;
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
  if (decision.rivals)
    placement.rejected = rejectionsOf(decision);
  return placement;
}

} // namespace tilec::planner
