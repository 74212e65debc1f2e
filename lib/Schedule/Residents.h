#ifndef TILEC_LIB_SCHEDULE_RESIDENTS_H
#define TILEC_LIB_SCHEDULE_RESIDENTS_H

#include "Demands.h"

namespace tilec::schedule {

/// The residents, hung from a ceiling whose address is chosen later. Gemm weights hang highest,
/// since they are the ones that gain from region 1.
struct ResidentLayout {
  /// For each piece of each resident, how far below the ceiling it starts.
  std::vector<Shape> depths;
  /// The greatest depth of all, and of any gemm's weights.
  int64_t depth = 0, weightsDepth = 0;
  int32_t fullestTile = 0;
};

/// `demands` has one entry a program. The ceiling must be a multiple of `bufferAlignment`.
ResidentLayout layOutResidents(const Executable &executable, std::span<const Demands> demands);

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_RESIDENTS_H
