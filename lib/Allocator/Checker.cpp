#include "tilec/Allocator/Checker.h"

#include "tilec/Support/Error.h"

#include <algorithm>
#include <map>

namespace tilec::allocator {

static void checkBounds(const Problem &problem, size_t index, int64_t address) {
  const Buffer &buffer = problem.buffers[index];
  if (address % buffer.alignment != 0)
    fail("buffer {} lies at {}, which is not a multiple of {}", index, address, buffer.alignment);
  int64_t end = std::min(problem.arena.end, buffer.allowed.end);
  if (!AddressRange{-4 * addressLimit, end}.holds(address, buffer.size))
    fail("buffer {} has {} bytes at {}, and must end by {}", index, buffer.size, address, end);
}

static void checkOverlaps(const Problem &problem, const std::vector<int64_t> &addresses) {
  struct Event {
    int64_t step;
    bool isBirth;
    size_t index;
    auto operator<=>(const Event &) const = default;
  };
  std::vector<Event> events;
  for (size_t index = 0; index < addresses.size(); ++index)
    if (const Buffer &buffer = problem.buffers[index];
        buffer.size > 0 && buffer.birth < buffer.death)
      events.insert(events.end(), {{buffer.birth, true, index}, {buffer.death, false, index}});
  std::ranges::sort(events);

  std::map<int64_t, size_t> liveByEnd;
  for (auto [step, isBirth, index] : events) {
    int64_t address = addresses[index], end = address + problem.buffers[index].size;
    if (!isBirth) {
      liveByEnd.erase(end);
      continue;
    }
    auto next = liveByEnd.upper_bound(address);
    if (next != liveByEnd.end() && addresses[next->second] < end)
      fail("buffers {} and {} overlap at step {}: they lie at [{}, {}) and [{}, {})", next->second,
           index, step, addresses[next->second], next->first, address, end);
    liveByEnd.emplace(end, index);
  }
}

static void checkFigure(std::string_view name, int64_t stated, int64_t actual) {
  if (stated != actual)
    fail("the solution states its {} as {}, and it is {}", name, stated, actual);
}

void check(const Problem &problem, const Solution &solution) {
  verify(problem);
  const std::vector<int64_t> &addresses = solution.addresses;
  if (addresses.size() != problem.buffers.size())
    fail("the solution has {} addresses for {} buffers", addresses.size(), problem.buffers.size());
  for (size_t index = 0; index < addresses.size(); ++index)
    checkBounds(problem, index, addresses[index]);
  checkOverlaps(problem, addresses);
  for (const Separation &pair : problem.required)
    if (shareElement(problem, addresses, pair))
      fail("buffers {} and {}, at {} and {}, share a memory element", pair.first, pair.second,
           addresses[pair.first], addresses[pair.second]);

  Solution actual = measure(problem, addresses);
  checkFigure("shortfall", solution.shortfall, actual.shortfall);
  checkFigure("extent", solution.extent, actual.extent);
  checkFigure("penalty", solution.penalty, actual.penalty);
}

} // namespace tilec::allocator
