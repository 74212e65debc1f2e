#ifndef TILEC_TARGET_RING_H
#define TILEC_TARGET_RING_H

#include <algorithm>
#include <cstdint>

namespace tilec {

/// How many links a multicast crosses in each direction round the ring of chips.
struct RingReach {
  int64_t up = 0, down = 0;
};

/// Each receiving chip is reached by the shorter way round. A tie goes upward.
template <typename Chips> RingReach ringReach(int64_t home, Chips &&receivers, int64_t chips) {
  RingReach reach;
  for (int64_t chip : receivers) {
    int64_t ahead = (chip - home + chips) % chips;
    if (2 * ahead <= chips)
      reach.up = std::max(reach.up, ahead);
    else
      reach.down = std::max(reach.down, chips - ahead);
  }
  return reach;
}

} // namespace tilec

#endif // TILEC_TARGET_RING_H
