#include "tilec/Target/Timing.h"

#include "tilec/Target/KernelDefinition.h"

namespace tilec::timing {

int64_t call(const Target &target, const Call &call) {
  return checkedMul(product(call.times), definitionOf(call.kernel).cycles(target, call));
}

int64_t link(const Target &target, int64_t bytes, int64_t hops) {
  return 900 + target.linkLatencyCycles * hops + ceilDiv(bytes, target.linkBytesPerCycle);
}

int64_t host(const Target &target, int64_t chipBytes, int64_t tileBytes) {
  __int128 rate = target.hostBytesPerSecond;
  return hostLatencyOf(target) * ceilDiv(tileBytes, 4096) +
         static_cast<int64_t>((__int128{chipBytes} * target.clockHz + rate - 1) / rate);
}

} // namespace tilec::timing
