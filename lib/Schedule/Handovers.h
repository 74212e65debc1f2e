#ifndef TILEC_LIB_SCHEDULE_HANDOVERS_H
#define TILEC_LIB_SCHEDULE_HANDOVERS_H

#include "PipelineForm.h"

/// What the later stages of a pipeline need from the earlier ones.
namespace tilec::schedule {

/// Of one transient buffer. Each list has the runs of each tile of a stage, or is empty.
struct Handover {
  /// Made before the loop, and sent once: to every later stage, or only to the last.
  std::vector<Runs> toAllStages, toLastStage;
  /// Sent on with each microbatch. These are the first one's bytes, and the next lie `stride` on.
  std::vector<Runs> travelling;
  int64_t stride = 0;
  /// The hull of `travelling`.
  ByteRange slot = {};
};

/// Throws if an idle tick would harm the buffer, or if one microbatch leaves a value for the next.
Handover planHandover(const Program &program, const PipelineForm &form, int32_t buffer);

/// Whether every stage makes this call itself, which is cheaper than sending what it writes.
inline bool runsOnEveryStage(Part part, const Call &call) {
  return part == Part::Before && call.kernel == Kernel::Fill;
}

/// The steps that carry out a program's handovers.
class HandoverSteps {
public:
  HandoverSteps(const Target &target, const PipelineForm &form) : target(target), form(form) {}

  /// The buffer's old bytes now start at `front`. This may add a buffer to the program.
  void add(Program &program, int32_t buffer, int64_t front, const Handover &handover);

  /// These two come before the loop. The fills give the first shift something to send, and so keep
  /// what it moves live from each tick to the next.
  ExchangeStep once;
  ComputeStep fills;
  /// These two start each tick. A stage that also sends receives elsewhere, and then copies.
  ExchangeStep shift;
  ComputeStep copies;

private:
  void addOnce(TransferGroup group, int64_t front, const Handover &handover);
  void addShift(Program &program, const TransferGroup &like, int64_t front,
                const Handover &handover);
  void send(TransferGroup &group, int64_t sender, std::span<const int32_t> receivers,
            const Runs &runs, int64_t source, int64_t destination) const;

  const Target &target;
  const PipelineForm &form;
};

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_HANDOVERS_H
