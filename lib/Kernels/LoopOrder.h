#ifndef TILEC_LIB_KERNELS_LOOPORDER_H
#define TILEC_LIB_KERNELS_LOOPORDER_H

#include "tilec/Target/Call.h"

namespace tilec {

/// The strides are those of the call's reads and writes, and then how far the position of each of
/// the call's own loops moves, if the program reads any.
struct Loop {
  int64_t extent = 1;
  Shape strides;
};

/// A call's loops, merged where they can be, in the order that runs them. `rows` and `columns` are
/// cut into blocks, and each block goes through all the serial loops.
struct LoopOrder {
  std::vector<Loop> outer;
  Loop rows, columns;
  std::vector<Loop> serial;
  int64_t blockRows = 1, blockColumns = 1;
};

/// The loops of a Map or Loop call, outermost first.
std::vector<Loop> loopsOf(const Call &call);

/// The first `parallel` loops are gathered into blocks of at most `points`. `strides` is how many
/// each loop has, which a nest without loops could not show.
LoopOrder orderLoops(std::span<const Loop> loops, size_t parallel, size_t strides, int64_t points);

} // namespace tilec

#endif // TILEC_LIB_KERNELS_LOOPORDER_H
