#ifndef TILEC_PACKAGE_REPEATS_H
#define TILEC_PACKAGE_REPEATS_H

#include "tilec/Package/Program.h"

#include <functional>

/// Counting the iterations of repeats, whose counts may advance with the repeats around them.
namespace tilec {

/// Repeats inside one another, outermost first.
using Nest = std::vector<const RepeatStep *>;

/// `outer` has the present iteration of each repeat around this one.
inline int64_t countAt(const RepeatStep &repeat, std::span<const int64_t> outer) {
  return repeat.count + advanced(repeat.advance, outer);
}

/// How often each step runs. Throws as `enclosingRepeats` does.
Shape executionsByStep(const Program &program);

/// The repeats around a step of a valid program.
Nest nestAround(const Program &program, size_t step);

/// How often the innermost body runs, in the given iteration of the outermost repeats.
int64_t executionsOf(const Nest &nest, const Shape &outer);

/// Calls visit(iterations) for the iterations of the nest in which something with these strides may
/// lie differently. A repeat that moves neither it nor a count stays at 0.
void forEachIteration(const Nest &nest, std::span<const int64_t> strides,
                      const std::function<void(const Shape &)> &visit);

} // namespace tilec

#endif // TILEC_PACKAGE_REPEATS_H
