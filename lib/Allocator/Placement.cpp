#include "Placement.h"

#include <algorithm>
#include <array>

namespace tilec::allocator {

Placement::Placement(const Instance &instance, std::span<const int64_t> addresses, int32_t index,
                     std::span<const RangeSet *const> taken)
    : item(instance.items[index]), buffer(instance.problem.buffers[index]), taken(taken) {
  for (const Partner &partner : item.partners) {
    if (addresses[partner.item] == unplaced)
      continue;
    AddressRange elements = instance.problem.elements.touchedBy(addresses[partner.item],
                                                                instance.items[partner.item].size);
    if (partner.required)
      forbidden.insert(elements);
    else
      wishes.push_back({elements, partner.weight});
  }
}

int64_t Placement::firstFit(int64_t address) const {
  constexpr int64_t patience = 32;
  const int64_t start = address;
  for (int64_t round = 1;; ++round) {
    const int64_t previous = address;
    address = forbidden.firstFit(item, address);
    for (const RangeSet *set : taken)
      address = set->firstFit(item, address);
    if (address == previous)
      return address;
    // Among thousands of live buffers, trying every gap would take quadratic time.
    if (round % patience == 0)
      address = leap(address, (start - address) / 2);
  }
}

/// Goes `distance` down, but no further than just under all that is taken.
int64_t Placement::leap(int64_t address, int64_t distance) const {
  int64_t bottom = address;
  for (const RangeSet *set : taken)
    if (!set->empty())
      bottom = std::min(bottom, item.under(set->lowest()));
  return std::max(bottom, (address - distance) & -item.alignment);
}

Placement::Verdict Placement::judge(int64_t address) const {
  Verdict verdict;
  if (!buffer.preferred.holds(address, item.size)) {
    verdict.penalty = buffer.preferenceWeight;
    if (address + item.size > buffer.preferred.end)
      verdict.relief = item.under(buffer.preferred.end);
  }
  for (const Wish &wish : wishes)
    if (wish.avoided.meets(address, item.size)) {
      verdict.penalty += wish.weight;
      verdict.relief = std::max(verdict.relief, item.under(wish.avoided.begin));
    }
  return verdict;
}

int64_t Placement::cheapest() const {
  int64_t best = highest();
  Verdict verdict = judge(best);
  for (int64_t least = verdict.penalty; least > 0 && verdict.relief >= item.lowest;) {
    int64_t address = firstFit(verdict.relief);
    if (address < item.lowest)
      break;
    verdict = judge(address);
    if (verdict.penalty < least) {
      least = verdict.penalty;
      best = address;
    }
  }
  return best;
}

static bool moveIfCheaper(const Instance &instance, std::span<const int32_t> neighbours,
                          int32_t index, std::vector<int64_t> &addresses) {
  RangeSet taken;
  const std::array sets = {static_cast<const RangeSet *>(&taken)};
  Placement placement(instance, addresses, index, sets);
  int64_t penalty = placement.penaltyAt(addresses[index]);
  if (penalty == 0)
    return false;
  for (int32_t other : neighbours)
    taken.insert({addresses[other], addresses[other] + instance.items[other].size});
  int64_t address = placement.cheapest();
  if (placement.penaltyAt(address) >= penalty)
    return false;
  addresses[index] = address;
  return true;
}

Solution grantWishes(const Instance &instance, Solution solution) {
  if (solution.penalty == 0)
    return solution;
  const std::vector<std::vector<int32_t>> neighbours = listNeighbours(instance);
  constexpr int mostRounds = 4;
  bool moved = true;
  for (int round = 0; round < mostRounds && moved; ++round) {
    moved = false;
    for (int32_t index = 0; index < std::ssize(neighbours); ++index)
      moved |= moveIfCheaper(instance, neighbours[index], index, solution.addresses);
  }
  return measure(instance.problem, std::move(solution.addresses));
}

} // namespace tilec::allocator
