#ifndef TILEC_ALLOCATOR_INSTANCE_H
#define TILEC_ALLOCATOR_INSTANCE_H

#include "tilec/Allocator/Problem.h"

namespace tilec::allocator {

struct Partner {
  int32_t item = 0;
  bool required = false;
  int64_t weight = 0;
};

/// A buffer with all that the solvers ask about it.
struct Item {
  /// Live in the sections [first, end), which are none if it has no bytes or no steps.
  int32_t first = 0, end = 0;
  int64_t size = 0, alignment = 1;
  /// The addresses at which it may start.
  int64_t lowest = 0, highest = 0;
  std::vector<Partner> partners;

  /// The highest aligned address at which it ends by `top`.
  int64_t under(int64_t top) const { return (top - size) & -alignment; }
};

/// A problem, indexed. Its steps are cut into sections, within which nothing is born or dies.
struct Instance {
  /// Verifies the problem, which must outlive this.
  explicit Instance(const Problem &problem);

  const Problem &problem;
  std::vector<Item> items;
  int32_t sections = 0;
};

/// For each item, those that are live with it. Empty if there are too many pairs to list.
std::vector<std::vector<int32_t>> listNeighbours(const Instance &instance);

} // namespace tilec::allocator

#endif // TILEC_ALLOCATOR_INSTANCE_H
