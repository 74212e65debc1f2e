#ifndef TILEC_SCHEDULE_CHIPS_H
#define TILEC_SCHEDULE_CHIPS_H

// An executable that was planned for a few chips, put on more. Neither function takes a linked one.

#include "tilec/Package/Program.h"

namespace tilec {

/// Makes a pipeline of `stages` stages, each with the executable's chips. It is not yet allocated.
///
/// Each program has one outermost repeat, over microbatches. Of the repeats directly inside that,
/// the one that steps through most weights runs over layers, and `stages` divides its count. Each
/// stage keeps its share of those layers, and all run them in the same steps, on different
/// microbatches. What comes before the layers runs on the first stage, and the rest on the last.
/// Throws if a program has another form, or has state, streams, loads or stores.
void makePipeline(Executable &executable, int64_t stages);

/// Puts `replicas` copies of an allocated executable side by side, on a machine of `chips` chips
/// whose others stay idle.
///
/// With several replicas, program i was planned for ceil(batches[i] / replicas) items of its batch,
/// along the first axis of each port. Its ports grow to the whole batch, and each replica takes the
/// next items, or zeros when there are no more. Throws if several replicas would share state, or if
/// a batch that they do not divide is loaded or stored.
void replicate(Executable &executable, int64_t replicas, int64_t chips, const Shape &batches);

} // namespace tilec

#endif // TILEC_SCHEDULE_CHIPS_H
