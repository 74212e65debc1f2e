#include "tilec/Layout/Nest.h"

#include <algorithm>

namespace tilec {

int64_t Nest::runs() const {
  int64_t count = 1;
  for (const CopyLoop &loop : loops)
    count *= loop.count;
  return count;
}

void Nest::coalesce() {
  std::erase_if(loops, [](const CopyLoop &loop) { return loop.count == 1; });
  std::ranges::sort(loops, {}, &CopyLoop::destination);
  size_t kept = 0;
  for (const CopyLoop &loop : loops) {
    CopyLoop *last = kept ? &loops[kept - 1] : nullptr;
    if (!last && !loop.point && loop.source == runBytes && loop.destination == runBytes)
      runBytes *= loop.count;
    else if (last && loop.point == last->point * last->count &&
             loop.source == last->source * last->count &&
             loop.destination == last->destination * last->count)
      last->count *= loop.count;
    else
      loops[kept++] = loop;
  }
  loops.resize(kept);
}

bool Nest::isAligned(int64_t word) const {
  int64_t bits = source | destination | runBytes;
  for (const CopyLoop &loop : loops)
    bits |= loop.source | loop.destination;
  return (bits & (word - 1)) == 0;
}

} // namespace tilec
