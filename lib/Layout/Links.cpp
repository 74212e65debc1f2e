#include "Links.h"
#include "tilec/Target/Ring.h"
#include "tilec/Target/Timing.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace tilec {

void LinkLoads::add(int64_t sender, int64_t first, int64_t last, double size) {
  int64_t chips = target.chips;
  auto [up, down] = ringReach(sender, std::views::iota(first, last + 1), chips);
  for (int64_t hop = 0; hop < up; ++hop)
    bytes[(sender + hop) % chips] += size;
  for (int64_t hop = 0; hop < down; ++hop)
    bytes[chips + (sender - hop + chips) % chips] += size;
  hops = std::max({hops, up, down});
}

int64_t LinkLoads::cycles() const {
  return hops ? timing::link(target, int64_t(std::ranges::max(bytes)), hops) : 0;
}

std::pair<int64_t, int64_t> chipsOf(const Layout &layout, const Shard &shard,
                                    const Target &target) {
  int64_t last = shard.point;
  for (const Replicas &axis : layout.replicas)
    last += (axis.count - 1) * axis.pointStride;
  return {layout.tileOf(shard.point, target) / target.tiles,
          layout.tileOf(last, target) / target.tiles};
}

std::vector<Shard> sampleShards(const Layout &layout, int64_t count) {
  count = std::min(count, layout.shardCount());
  Shape outerFirst = firstIntegers(layout.axes.size());
  std::ranges::stable_sort(outerFirst, std::greater(),
                           [&](size_t axis) { return layout.axes[axis].pointStride; });

  // Evenly along the grid, with a golden-ratio jitter so that inner axes are sampled evenly too.
  std::vector<Shard> shards(count, Shard{Shape(layout.axes.size()), 0});
  for (int64_t i = 0; i < count; ++i) {
    double position = (double(i) + std::fmod(0.3 + 0.618034 * double(i), 1)) / double(count);
    for (size_t axis : outerFirst) {
      double part = 0;
      position = std::modf(position * double(layout.axes[axis].parts()), &part);
      shards[i].parts[axis] = int64_t(part);
      shards[i].point += int64_t(part) * layout.axes[axis].pointStride;
    }
  }
  return shards;
}

} // namespace tilec
