#ifndef TILEC_TARGET_LATENCY_H
#define TILEC_TARGET_LATENCY_H

#include "tilec/Target/Target.h"

#include <array>
#include <vector>

namespace tilec {

/// The cycles from a transfer's first word being sent to its being stored, which follow from where
/// the two tiles lie on the die. Tiles on different chips count as if they were on one.
class Latencies {
public:
  /// A lane is one side of one column of the die. A tap is a lane's even tiles, or its odd ones.
  static constexpr int lanes = 32, taps = 2 * lanes;
  static constexpr int32_t shortest = 19, longest = 165;

  explicit Latencies(const Target &target);

  /// The senders of one lane have the same latencies, but for a delay that is each one's own.
  int laneOf(int32_t tile) const { return places[tile].tap / 2; }
  /// The receivers of one tap have the same latencies.
  int tapOf(int32_t tile) const { return places[tile].tap; }

  int32_t toTap(int32_t sender, int tap, bool paired) const {
    return places[sender].rowDelay + crossings[paired][laneOf(sender)][tap];
  }
  int32_t between(int32_t sender, int32_t receiver, bool paired) const {
    return toTap(sender, tapOf(receiver), paired);
  }

private:
  struct Place {
    uint8_t tap, rowDelay;
  };
  /// By pairing, lane and tap.
  using Crossings = std::array<std::array<std::array<uint8_t, taps>, lanes>, 2>;
  static const Crossings crossings;

  std::vector<Place> places;
};

} // namespace tilec

#endif // TILEC_TARGET_LATENCY_H
