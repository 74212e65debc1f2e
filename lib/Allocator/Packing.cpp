#include "Packing.h"

#include <algorithm>

namespace tilec::allocator {

Packing::Packing(const Instance &instance, std::vector<std::vector<int32_t>> neighbours)
    : instance(instance), neighbours(std::move(neighbours)), members(instance.sections),
      supported(instance.items.size(), true), addresses(instance.items.size()),
      sections(instance.sections) {
  for (const Item &item : instance.items)
    base = std::min(base, item.lowest);
  for (int32_t index = 0; index < std::ssize(instance.items); ++index) {
    const Item &item = instance.items[index];
    tops.push_back(item.first < item.end ? item.highest + item.size : done);
    if (item.lowest > base)
      raisedBase = std::min(raisedBase, item.lowest);
    for (int32_t section = item.first; section < item.end; ++section) {
      members[section].push_back(index);
      sections[section].bytes += item.size;
      sections[section].raisedBytes += item.lowest > base ? item.size : 0;
      sections[section].crossings += section > item.first;
    }
  }
}

bool Packing::start() {
  return std::ranges::all_of(instance.items,
                             [](const Item &item) { return item.lowest <= item.highest; }) &&
         updateCeilings({0, instance.sections});
}

void Packing::set(int64_t &cell, int64_t value) {
  if (cell != value) {
    trail.emplace_back(&cell, cell);
    cell = value;
  }
}

void Packing::undo(size_t mark) {
  for (; trail.size() > mark; trail.pop_back())
    *trail.back().first = trail.back().second;
}

bool Packing::place(int32_t index) {
  const Item &item = instance.items[index];
  const int64_t address = addresses[index] = tops[index] - item.size;
  set(tops[index], done);
  for (int32_t section = item.first; section < item.end; ++section) {
    Section &state = sections[section];
    set(state.bytes, state.bytes - item.size);
    set(state.raisedBytes, state.raisedBytes - (item.lowest > base ? item.size : 0));
    set(state.crossings, state.crossings - (section > item.first));
  }
  work += 3 * int64_t{item.end - item.first} + std::ssize(neighbours[index]) +
          std::ssize(item.partners);

  Stretch changed{item.first, item.end};
  for (int32_t other : neighbours[index])
    if (!lowerTop(other, address, changed))
      return false;
  for (const Partner &partner : item.partners)
    if (partner.required &&
        !lowerTop(partner.item, instance.problem.elements.around(address).begin, changed))
      return false;
  return updateCeilings(changed);
}

/// Makes an item end by `limit`, where something now lies for it to hang from.
bool Packing::lowerTop(int32_t index, int64_t limit, Stretch &changed) {
  const Item &item = instance.items[index];
  const int64_t address = item.under(limit), top = address + item.size;
  if (top > tops[index])
    return true;
  set(supported[index], true);
  if (top < tops[index]) {
    set(tops[index], top);
    changed = {std::min(changed.first, item.first), std::max(changed.end, item.end)};
  }
  conflict = {item.first, item.end};
  return address >= item.lowest;
}

/// Whether swapping the two in any solution gives a solution.
static bool areTwins(const Item &a, const Item &b) {
  auto isFree = [](const Item &item) {
    return std::ranges::none_of(item.partners, &Partner::required);
  };
  return a.first == b.first && a.end == b.end && a.size == b.size && a.alignment == b.alignment &&
         a.lowest == b.lowest && a.highest == b.highest && isFree(a) && isFree(b);
}

bool Packing::postpone(int32_t index) {
  const Item &item = instance.items[index];
  int64_t limit = done;
  for (int32_t other : neighbours[index])
    if (tops[other] != done)
      limit = std::max(limit, tops[other] - instance.items[other].size);
  work += std::ssize(neighbours[index]) + std::ssize(members[item.first]);
  conflict = {item.first, item.end};
  if (limit == done || item.under(limit) < item.lowest)
    return false;

  // An item that could hang here has been tried, and its twins would fail in the same way.
  const bool wasTried = canHang(index);
  const int64_t oldTop = tops[index];
  for (int32_t other : members[item.first])
    if (other == index ||
        (wasTried && tops[other] == oldTop && areTwins(item, instance.items[other]))) {
      set(tops[other], item.under(limit) + item.size);
      set(supported[other], false);
    }
  return updateCeilings({item.first, item.end});
}

bool Packing::updateCeilings(Stretch stretch) {
  work += stretch.end - stretch.first;
  for (int32_t section = stretch.first; section < stretch.end; ++section) {
    Section &state = sections[section];
    if (state.bytes == 0) {
      set(state.ceiling, done);
      continue;
    }
    if (tops[state.witness] != state.ceiling)
      findCeiling(section);
    if (slack(section) < 0) {
      conflict = {section, section + 1};
      return false;
    }
  }
  return true;
}

void Packing::findCeiling(int32_t section) {
  Section &state = sections[section];
  int64_t highest = done;
  for (int32_t index : members[section]) {
    ++work;
    if (tops[index] <= highest)
      continue;
    highest = tops[index];
    state.witness = index;
    if (highest == state.ceiling)
      return;
  }
  set(state.ceiling, highest);
}

} // namespace tilec::allocator
