#ifndef TILEC_LAYOUT_NEST_H
#define TILEC_LAYOUT_NEST_H

#include "tilec/Support/Arithmetic.h"

namespace tilec {

/// One loop of a copy. Steps are in bytes, and in points of the source's grid.
struct CopyLoop {
  int64_t count = 1;
  int64_t point = 0, source = 0, destination = 0;
};

/// A strided copy of `runBytes` at each iteration, from the shard at a point of the source's grid.
struct Nest {
  int64_t point = 0, source = 0, destination = 0;
  int64_t runBytes = 0;
  /// Innermost first.
  std::vector<CopyLoop> loops;

  int64_t runs() const;
  /// Drops and merges loops, and makes the run as long as it can be.
  void coalesce();
  /// Whether every address and the run are multiples of `word`.
  bool isAligned(int64_t word) const;

  /// Calls visit(point, source, destination) for each run.
  template <typename Visit> void forEachRun(Visit &&visit) const {
    walk(loops.size(), point, source, destination, visit);
  }

private:
  template <typename Visit>
  void walk(size_t depth, int64_t at, int64_t from, int64_t to, Visit &visit) const {
    if (depth == 0)
      return visit(at, from, to);
    const CopyLoop &loop = loops[depth - 1];
    for (int64_t i = 0; i < loop.count; ++i)
      walk(depth - 1, at + i * loop.point, from + i * loop.source, to + i * loop.destination,
           visit);
  }
};

} // namespace tilec

#endif // TILEC_LAYOUT_NEST_H
