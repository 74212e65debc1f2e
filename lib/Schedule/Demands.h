#ifndef TILEC_LIB_SCHEDULE_DEMANDS_H
#define TILEC_LIB_SCHEDULE_DEMANDS_H

#include "Usage.h"

#include <map>
#include <set>

namespace tilec::schedule {

using BufferPair = std::pair<int32_t, int32_t>;

/// What a program's steps ask of the places of its buffers, resident ones included. A wish comes
/// with the cycles at stake, over all iterations.
struct Demands {
  /// A gemm's left operand and its output, which also needs region 1.
  std::set<BufferPair> mustPart;
  /// Something read, and something written meanwhile: best in different elements.
  std::map<BufferPair, int64_t> wishToPart;
  /// Gemm weights: best in region 1.
  std::map<int32_t, int64_t> wishRegion1;
};

Demands demandsOf(const Target &target, const Program &program);

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_DEMANDS_H
