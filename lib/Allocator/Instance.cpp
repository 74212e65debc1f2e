#include "Instance.h"

#include <algorithm>

namespace tilec::allocator {

static std::vector<int64_t> listCuts(const Problem &problem) {
  std::vector<int64_t> cuts;
  for (const Buffer &buffer : problem.buffers)
    cuts.insert(cuts.end(), {buffer.birth, buffer.death});
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  return cuts;
}

static void addPartners(std::vector<Item> &items, std::span<const Separation> pairs,
                        bool required) {
  for (auto [first, second, weight] : pairs) {
    if (items[first].size == 0 || items[second].size == 0)
      continue;
    items[first].partners.push_back({second, required, required ? 0 : weight});
    items[second].partners.push_back({first, required, required ? 0 : weight});
  }
}

Instance::Instance(const Problem &problem) : problem(problem) {
  verify(problem);
  std::vector<int64_t> cuts = listCuts(problem);
  sections = static_cast<int32_t>(cuts.size());
  auto sectionAt = [&](int64_t step) {
    return static_cast<int32_t>(std::ranges::lower_bound(cuts, step) - cuts.begin());
  };
  items.reserve(problem.buffers.size());
  for (const Buffer &buffer : problem.buffers) {
    Item &item = items.emplace_back(Item{.size = buffer.size, .alignment = buffer.alignment});
    if (buffer.size > 0 && buffer.birth < buffer.death) {
      item.first = sectionAt(buffer.birth);
      item.end = sectionAt(buffer.death);
    }
    item.lowest = std::max(problem.arena.begin, buffer.allowed.begin);
    item.highest = item.under(std::min(problem.arena.end, buffer.allowed.end));
  }
  addPartners(items, problem.required, true);
  addPartners(items, problem.wished, false);
}

std::vector<std::vector<int32_t>> listNeighbours(const Instance &instance) {
  const std::vector<Item> &items = instance.items;
  std::vector<int32_t> byBirth;
  for (int32_t index = 0; index < std::ssize(items); ++index)
    if (items[index].first < items[index].end)
      byBirth.push_back(index);
  auto birthOf = [&](int32_t index) { return items[index].first; };
  std::ranges::stable_sort(byBirth, {}, birthOf);
  auto bornDuring = [&](auto position) {
    return std::span(position + 1,
                     std::ranges::lower_bound(byBirth, items[*position].end, {}, birthOf));
  };

  constexpr size_t mostPairs = 1 << 23;
  size_t pairs = 0;
  for (auto position = byBirth.begin(); position != byBirth.end(); ++position)
    pairs += bornDuring(position).size();
  if (pairs > mostPairs)
    return {};

  std::vector<std::vector<int32_t>> neighbours(items.size());
  for (auto position = byBirth.begin(); position != byBirth.end(); ++position)
    for (int32_t later : bornDuring(position)) {
      neighbours[*position].push_back(later);
      neighbours[later].push_back(*position);
    }
  return neighbours;
}

} // namespace tilec::allocator
