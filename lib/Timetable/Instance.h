#ifndef TILEC_LIB_TIMETABLE_INSTANCE_H
#define TILEC_LIB_TIMETABLE_INSTANCE_H

#include "Traffic.h"

namespace tilec::timetable {

/// No hold may end later, so that sums of a few times fit in 32 bits.
constexpr int32_t lastCycle = 1 << 29;
[[noreturn]] void refuseLongPhase();

/// Sends with the same route, which travel back to back.
struct Block {
  Route route;
  int32_t length = 0;
  /// The set of receivers in whose queue it waits: as a rule, its own.
  int32_t queue = 0;
};

/// Traffic in the form that the list schedulers work on.
struct Instance {
  /// No block of several sends is longer than `longestBlock`.
  Instance(const Traffic &traffic, int32_t longestBlock);

  /// The start of each send, given that of each block.
  std::vector<int32_t> startsOfSends(std::span<const int32_t> blockStarts) const;

  const Traffic &traffic;
  std::vector<Block> blocks;
  /// The blocks of each round, by queue and then by sender. The queues of one round share no tile.
  /// Wide multicasts come first, since they need many receivers to be free at once, and the last
  /// round has the queues of single tiles.
  std::vector<std::vector<int32_t>> rounds;
  int32_t shortest = lastCycle, longest = 0, load = 0;

private:
  struct Seat {
    int32_t block, offset;
  };

  void formBlocks(int32_t longestBlock);
  void formRounds();
  void measure();

  /// For each send.
  std::vector<Seat> seats;
};

} // namespace tilec::timetable

#endif // TILEC_LIB_TIMETABLE_INSTANCE_H
