#ifndef TILEC_LIB_SCHEDULE_ARENA_H
#define TILEC_LIB_SCHEDULE_ARENA_H

#include "Demands.h"

#include "tilec/Allocator/Problem.h"

namespace tilec::schedule {

/// One program's transient buffers, placed.
struct Arena {
  /// For each of the program's buffers. Only touched, transient ones have an address.
  std::vector<std::optional<int64_t>> addresses;
  /// No buffer starts below this.
  int64_t bottom = 0;
  int64_t shortfall = 0;
};

allocator::Elements elementsOf(const Target &target);

/// Packs the buffers downward from the top of memory. The residents end at `ceiling`.
Arena packArena(const Target &target, const Program &program, const Usage &usage,
                const Demands &demands, int64_t ceiling);

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_ARENA_H
