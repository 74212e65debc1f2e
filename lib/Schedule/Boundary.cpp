#include "Boundary.h"

#include <algorithm>

namespace tilec::schedule {

Boundary::Boundary(const ExchangeStep &first, std::span<const TileCall *const> calls,
                   const ExchangeStep &second, Shape counts)
    : first(first.groups.begin(), first.groups.end()),
      second(second.groups.begin(), second.groups.end()), counts(std::move(counts)) {
  this->calls.reserve(calls.size());
  for (const TileCall *call : calls)
    this->calls.emplace_back(*call);
}

Hazards Boundary::hazardsWithFirst(size_t call) {
  Hazards hazards;
  for (GroupFootprint &group : first)
    hazards |= group.before(calls[call], counts);
  return hazards;
}

Hazards Boundary::hazardsWithSecond(size_t call) {
  Hazards hazards;
  for (GroupFootprint &group : second)
    hazards |= group.before(calls[call], counts).reversed();
  return hazards;
}

Hazards Boundary::hazardsBetweenPhases() {
  Hazards hazards;
  for (GroupFootprint &earlier : first)
    for (GroupFootprint &later : second)
      hazards |= earlier.before(later, counts);
  return hazards;
}

std::vector<bool> Boundary::tiedToFirst() {
  std::vector<bool> tied(calls.size());
  CallSet earlier(counts);
  for (size_t call = 0; call < calls.size(); ++call) {
    tied[call] = earlier.conflictsWith(calls[call]) || hazardsWithFirst(call).any();
    if (tied[call])
      earlier.add(calls[call]);
  }
  return tied;
}

std::vector<bool> Boundary::tiedToSecond() {
  std::vector<bool> tied(calls.size());
  CallSet later(counts);
  for (size_t call = calls.size(); call-- > 0;) {
    tied[call] = later.conflictsWith(calls[call]) || hazardsWithSecond(call).any();
    if (tied[call])
      later.add(calls[call]);
  }
  return tied;
}

Boundary::Ties Boundary::ties() { return {tiedToFirst(), tiedToSecond()}; }

std::optional<Boundary::Ties> Boundary::tiesIfMergeable() {
  if (hazardsBetweenPhases().any())
    return std::nullopt;
  // A chain of hazards from phase to phase starts with a call that meets the first one itself.
  std::vector<bool> toSecond = tiedToSecond();
  for (size_t call = 0; call < calls.size(); ++call)
    if (toSecond[call] && hazardsWithFirst(call).any())
      return std::nullopt;
  return Ties{tiedToFirst(), std::move(toSecond)};
}

bool Boundary::canHoist(size_t group) {
  GroupFootprint &moving = second[group];
  auto blocks = [&](auto &other) { return moving.before(other, counts).any(); };
  return std::ranges::none_of(calls, blocks) && std::ranges::none_of(first, blocks);
}

} // namespace tilec::schedule
