#include "tilec/Allocator/Solver.h"

#include "Placement.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

namespace tilec::allocator {
namespace {

using Order = std::vector<int32_t>;

/// Greatest key first.
template <typename Key> Order orderBy(const Instance &instance, const Key &keyOf) {
  std::vector<decltype(keyOf(0))> keys;
  Order order(instance.items.size());
  std::iota(order.begin(), order.end(), 0);
  for (int32_t index : order)
    keys.push_back(keyOf(index));
  std::ranges::stable_sort(order, [&](int32_t a, int32_t b) { return keys[a] > keys[b]; });
  return order;
}

int64_t weightAtStake(const Instance &instance, int32_t index) {
  int64_t weight = instance.problem.buffers[index].preferenceWeight;
  for (const Partner &partner : instance.items[index].partners)
    weight += partner.weight;
  return weight;
}

/// No one order suits every problem. Most put first the items that must lie high.
enum class Priority : uint8_t { Size, Stake, Lifetime, Birth, SizeAlone };

Order orderFor(const Instance &instance, Priority priority) {
  return orderBy(instance, [&](int32_t index) -> std::array<int64_t, 3> {
    const Item &item = instance.items[index];
    switch (priority) {
    case Priority::Size:
      return {item.lowest, item.size, item.end - item.first};
    case Priority::Stake:
      return {item.lowest, weightAtStake(instance, index), item.size};
    case Priority::Lifetime:
      return {item.end - item.first, item.lowest, item.size};
    case Priority::Birth:
      return {item.lowest, -item.first, item.end};
    case Priority::SizeAlone:
      break;
    }
    return {item.size, item.end - item.first, 0};
  });
}

/// An item that is `modest` takes the highest free address, whatever its wishes.
Solution placeInOrder(const Instance &instance, const Order &order,
                      const std::vector<bool> &modest) {
  Occupancy occupancy(instance.sections);
  std::vector<int64_t> addresses(order.size(), unplaced);
  for (int32_t index : order) {
    const Item &item = instance.items[index];
    Placement placement(instance, addresses, index, occupancy.takenDuring(item));
    addresses[index] = modest[index] ? placement.highest() : placement.cheapest();
    occupancy.insert(item, addresses[index]);
  }
  return measure(instance.problem, std::move(addresses));
}

/// Makes modest the items that are live with one that did not fit. Says whether any was not yet.
bool curbWishesNearOverflow(const Instance &instance, const Solution &solution,
                            std::vector<bool> &modest) {
  std::vector<int32_t> bornBefore(instance.sections + 1), deadBy(instance.sections + 1);
  for (size_t index = 0; index < modest.size(); ++index)
    if (const Item &item = instance.items[index]; solution.addresses[index] < item.lowest) {
      ++bornBefore[item.first + 1];
      ++deadBy[item.end];
    }
  std::partial_sum(bornBefore.begin(), bornBefore.end(), bornBefore.begin());
  std::partial_sum(deadBy.begin(), deadBy.end(), deadBy.begin());

  bool changed = false;
  for (size_t index = 0; index < modest.size(); ++index)
    if (const Item &item = instance.items[index];
        !modest[index] && bornBefore[item.end] > deadBy[item.first])
      modest[index] = changed = true;
  return changed;
}

/// Wishes spread the items out, so they are given up where memory runs short, and only there.
Solution placeWithWishes(const Instance &instance, const Order &order) {
  constexpr int mostRetries = 3;
  std::vector<bool> modest(order.size(), false);
  Solution solution = placeInOrder(instance, order, modest);
  for (int retry = 0; retry < mostRetries && curbWishesNearOverflow(instance, solution, modest);
       ++retry)
    solution = placeInOrder(instance, order, modest);
  return solution;
}

bool hasWishes(const Problem &problem) {
  return !problem.wished.empty() || std::ranges::any_of(problem.buffers, &Buffer::preferenceWeight);
}

void keepBetter(Solution &best, Solution solution) {
  auto rank = [](const Solution &s) { return std::tuple(s.shortfall, s.penalty, s.extent); };
  if (rank(solution) < rank(best))
    best = std::move(solution);
}

} // namespace

Solution allocateGreedily(const Problem &problem) {
  using enum Priority;
  const Instance instance(problem);
  Solution best{.shortfall = std::numeric_limits<int64_t>::max()};
  if (hasWishes(problem) && peakLiveBytes(problem) <= problem.arena.end - problem.arena.begin)
    for (Priority priority : {Size, Stake})
      if (!best.fits() || best.penalty > 0)
        keepBetter(best, placeWithWishes(instance, orderFor(instance, priority)));

  const std::vector<bool> allModest(instance.items.size(), true);
  for (Priority priority : {Size, Lifetime, Birth, SizeAlone})
    if (!best.fits())
      keepBetter(best, placeInOrder(instance, orderFor(instance, priority), allModest));
  return grantWishes(instance, std::move(best));
}

} // namespace tilec::allocator
