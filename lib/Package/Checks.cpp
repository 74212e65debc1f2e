#include "Checks.h"

#include "tilec/Support/Limits.h"
#include "tilec/Support/Parallel.h"
#include "tilec/Support/Text.h"

#include <algorithm>

namespace tilec {

ResidentMap::ResidentMap(const Executable &executable)
    : ranges(residentRanges(executable)), weights(residentRanges(executable, /*withState=*/false)) {
  for (int32_t tile : ranges.tiles()) {
    std::span<ByteRange> held = ranges[tile];
    if (auto pair = std::ranges::adjacent_find(held, &ByteRange::overlaps); pair != held.end())
      fail("tile {}: two weights overlap at {:#x}", tile, pair[1].begin);
  }
}

void ResidentMap::checkAllInside(const ByteRange &memory) const {
  for (int32_t tile : ranges.tiles())
    within([&] { return fmt::format("the weights of tile {}", tile); },
           [&] { checkInside({ranges[tile].front().begin, ranges[tile].back().end}, memory); });
}

void ResidentMap::checkWritable(int32_t tile, const ByteRange &range) const {
  if (overlaps(tile, range))
    fail("tile {}: {:#x}+{} overwrites resident data", tile, range.begin, range.size());
}

void checkInside(const ByteRange &range, const ByteRange &memory) {
  if (range.begin < memory.begin)
    fail("data at {:#x} lies in reserved memory, which ends at {:#x}", range.begin, memory.begin);
  if (range.end > memory.end)
    fail("data ends at {:#x}, past the end of memory at {:#x}", range.end, memory.end);
}

void checkAdvance(const Shape &strides, const Shape &repeats, int64_t alignment) {
  if (strides.size() > repeats.size())
    fail("it advances with {}, and lies in {}", countOf(std::ssize(strides), "repeat"),
         repeats.size());
  for (size_t loop = 0; loop < strides.size(); ++loop)
    if (repeats[loop] > 1 && strides[loop] % alignment != 0)
      fail("it advances by {}, and does not stay aligned to {} bytes", strides[loop], alignment);
  ByteRange reach = sweep({}, strides, repeats);
  if (reach.begin < -limits::fileBytes || reach.end > limits::fileBytes)
    fail("it advances by more than the limit of {}", withCommas(limits::fileBytes));
}

void checkSteps(const Program &program, const std::function<void(size_t)> &check) {
  parallelFor(std::ssize(program.steps), [&](int64_t index) {
    within(
        [&] {
          return fmt::format("{}{}step {}",
                             program.entry == "main" ? "" : "entry '" + program.entry + "', ",
                             program.size ? fmt::format("size {}, ", program.size) : "", index);
        },
        [&] { check(index); });
  });
}

} // namespace tilec
