#include "tilec/Allocator/Problem.h"

#include "tilec/Support/Arithmetic.h"

#include <algorithm>
#include <bit>

namespace tilec::allocator {

AddressRange Elements::around(int64_t address) const {
  int64_t bytes = address < boundary ? bytesBelow : bytesAbove;
  int64_t begin = boundary + floorDiv(address - boundary, bytes) * bytes;
  return {begin, begin + bytes};
}

AddressRange Elements::touchedBy(int64_t address, int64_t size) const {
  return {around(address).begin, around(address + size - 1).end};
}

static bool isAddress(int64_t value) { return -addressLimit <= value && value <= addressLimit; }

static void verifyBuffer(const Buffer &buffer, size_t index) {
  if (buffer.death < buffer.birth)
    fail("buffer {} dies at step {}, before its birth at {}", index, buffer.death, buffer.birth);
  if (buffer.size < 0 || buffer.size > addressLimit)
    fail("buffer {} has the size {}, outside 0 to {}", index, buffer.size, addressLimit);
  if (buffer.alignment > addressLimit || !std::has_single_bit<uint64_t>(buffer.alignment) ||
      buffer.alignment < 0)
    fail("buffer {} has the alignment {}, not a power of two up to {}", index, buffer.alignment,
         addressLimit);
  for (AddressRange range : {buffer.allowed, buffer.preferred})
    if (!isAddress(range.begin) || !isAddress(range.end))
      fail("buffer {} has a range past the address limit of {}", index, addressLimit);
  if (buffer.preferenceWeight < 0)
    fail("buffer {} has the negative weight {}", index, buffer.preferenceWeight);
}

static void verifySeparation(const Separation &pair, int64_t buffers) {
  auto [low, high] = std::minmax(pair.first, pair.second);
  if (low < 0 || high >= buffers || low == high || pair.weight < 0)
    fail("the separation of buffers {} and {}, of weight {}, is malformed: there are {} buffers",
         pair.first, pair.second, pair.weight, buffers);
}

static void verifyMemory(const Problem &problem) {
  const Elements &elements = problem.elements;
  if (!isAddress(problem.arena.begin) || !isAddress(problem.arena.end) ||
      !isAddress(elements.boundary))
    fail("the arena is past the address limit of {}", addressLimit);
  for (int64_t bytes : {elements.bytesBelow, elements.bytesAbove})
    if (bytes < 1 || !isAddress(bytes))
      fail("a memory element cannot have {} bytes", bytes);
}

void verify(const Problem &problem) {
  verifyMemory(problem);
  int64_t bytes = 0, weight = 0;
  for (size_t index = 0; index < problem.buffers.size(); ++index) {
    const Buffer &buffer = problem.buffers[index];
    verifyBuffer(buffer, index);
    bytes = checkedAdd(bytes, buffer.size + buffer.alignment);
    weight = checkedAdd(weight, buffer.preferenceWeight);
  }
  for (const Separation &pair : problem.required) {
    verifySeparation(pair, std::ssize(problem.buffers));
    bytes = checkedAdd(bytes, 2 * (problem.elements.bytesBelow + problem.elements.bytesAbove));
  }
  for (const Separation &pair : problem.wished) {
    verifySeparation(pair, std::ssize(problem.buffers));
    weight = checkedAdd(weight, pair.weight);
  }
  if (bytes > addressLimit)
    fail("the buffers may take {} bytes in all, and the limit is {}", bytes, addressLimit);
}

bool shareElement(const Problem &problem, std::span<const int64_t> addresses, Separation pair) {
  int64_t firstSize = problem.buffers[pair.first].size;
  int64_t secondSize = problem.buffers[pair.second].size;
  return firstSize > 0 && secondSize > 0 &&
         problem.elements.touchedBy(addresses[pair.first], firstSize)
             .meets(addresses[pair.second], secondSize);
}

Solution measure(const Problem &problem, std::vector<int64_t> addresses) {
  Solution solution{std::move(addresses)};
  for (size_t index = 0; index < problem.buffers.size(); ++index) {
    const Buffer &buffer = problem.buffers[index];
    int64_t address = solution.addresses[index];
    int64_t lowest = std::max(problem.arena.begin, buffer.allowed.begin);
    solution.extent = std::max(solution.extent, problem.arena.end - address);
    solution.shortfall = std::max(solution.shortfall, lowest - address);
    if (!buffer.preferred.holds(address, buffer.size))
      solution.penalty += buffer.preferenceWeight;
  }
  for (const Separation &pair : problem.wished)
    if (shareElement(problem, solution.addresses, pair))
      solution.penalty += pair.weight;
  return solution;
}

int64_t peakLiveBytes(const Problem &problem) {
  // At one step, deaths sort before births.
  std::vector<std::pair<int64_t, int64_t>> changes;
  for (const Buffer &buffer : problem.buffers) {
    changes.emplace_back(buffer.birth, buffer.size);
    changes.emplace_back(buffer.death, -buffer.size);
  }
  std::ranges::sort(changes);
  int64_t live = 0, peak = 0;
  for (auto [step, change] : changes)
    peak = std::max(peak, live += change);
  return peak;
}

} // namespace tilec::allocator
