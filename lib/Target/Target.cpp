#include "tilec/Target/Target.h"

#include "Fields.h"
#include "tilec/Support/Text.h"
#include "tilec/Target/Elements.h"
#include "tilec/Target/Settings.h"

namespace tilec {
namespace {

void verifyMemoryMap(const Target &target) {
  for (int64_t element : {target.region0Element, target.region1Element})
    if (!std::has_single_bit(static_cast<uint64_t>(element)) || target.region1Base % element != 0)
      fail("the target's elements must be powers of two that divide 'region1_base' ({}), and {} "
           "is not",
           target.region1Base, element);
  int64_t floor = target.memoryBase + target.runtimeBytes + codeBytes(target, 1);
  if (floor > target.region1Base)
    fail("the target's 'region1_base' is {}, but its runtime and code end at {}",
         target.region1Base, floor);
  if (target.memoryLimit <= target.region1Base)
    fail("the target's 'memory_limit' ({}) must be above its 'region1_base' ({})",
         target.memoryLimit, target.region1Base);
  if (int64_t count = ElementMap(target).count(); count > ElementMap::mostElements)
    fail("the target has {} elements below its 'memory_limit', and the limit is {}; make them "
         "larger",
         count, ElementMap::mostElements);
}

} // namespace

void checkValue(const Field &field, int64_t value) {
  if (value < field.least || value > field.most)
    fail("the target's '{}' is {}, and must be from {} to {}", field.key, withCommas(value),
         withCommas(field.least), withCommas(field.most));
  if (value % field.multiple != 0)
    fail("the target's '{}' is {}, and must be a multiple of {}", field.key, value, field.multiple);
}

void verify(const Target &target) {
  for (const Field &field : fields)
    if (field.member != &Target::hostLatencyCycles || target.hostLatencyCycles != -1)
      checkValue(field, target.*field.member);
  for (const Scale &scale : scales)
    if (double value = target.*scale.member; !(value >= Scale::least && value <= Scale::most))
      fail("the target's '{}' is {}, and must be from {} to {}", scale.key, value, Scale::least,
           Scale::most);
  if (target.totalTiles() > limits::totalTiles)
    fail("{} chips of {} tiles are {} tiles, and the limit is {}", target.chips, target.tiles,
         withCommas(target.totalTiles()), withCommas(limits::totalTiles));
  verifyMemoryMap(target);
}

void resizeMemory(Target &target, int64_t bytes) {
  // Smaller elements than this would be more than `ElementMap` can number.
  constexpr int64_t leastElement = 4096;
  // Even a small tile must store a few layers' calls, and their exchange tables.
  constexpr int64_t leastItems = 256, leastTableBytes = 16384;

  checkValue(tileMemory, bytes);
  const Target usual;
  auto scaled = [&](int64_t part) { return part * bytes / usual.tileMemoryBytes(); };
  target.region0Element =
      std::max<int64_t>(std::bit_floor<uint64_t>(scaled(usual.region0Element)), leastElement);
  target.region1Element = target.region0Element * usual.region1Element / usual.region0Element;
  int64_t reserved = target.runtimeBytes + codeBytes(target, leastItems) + leastTableBytes;
  int64_t region0 = std::max(scaled(usual.region1Base - usual.memoryBase), reserved);
  target.region1Base = roundUp(target.memoryBase + region0, target.region1Element);
  target.memoryLimit = target.memoryBase + bytes;
}

int64_t hostLatencyOf(const Target &target) {
  return target.hostLatencyCycles < 0 ? ceilDiv(target.clockHz, 100'000) : target.hostLatencyCycles;
}

int64_t codeBytes(const Target &target, int64_t storedItems) {
  return roundUp(target.baseCodeBytes + 64 * storedItems, target.region0Element);
}

int64_t tableBytes(const Target &target, int64_t entryBytes) {
  return roundUp(entryBytes, target.region0Element);
}

} // namespace tilec
