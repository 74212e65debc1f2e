#ifndef TILEC_LIB_SCHEDULE_PIPELINEFORM_H
#define TILEC_LIB_SCHEDULE_PIPELINEFORM_H

#include "Pattern.h"
#include "Usage.h"

/// A program as a pipeline sees it.
///
/// The loop over microbatches becomes one over ticks. In tick t, stage s works on microbatch t − s
/// and on its own share of the layers. So all that it runs is the original, at addresses moved back
/// by s microbatches and on by s shares. A stage without a microbatch works on garbage, in slots
/// that are added to each end of the buffers that stack microbatches.
namespace tilec::schedule {

/// In order. The middle three lie in the loop over microbatches.
enum class Part : uint8_t { Before, Prologue, Layers, Epilogue, After };

/// One operand, or one side of a group.
struct BufferUse {
  Touch touch;
  Part part = Part::Before;
  /// A gemm that accumulates does both.
  bool reads = false, writes = false;
  int64_t microbatchStride = 0, layerStride = 0;
  /// How far the other repeats around it carry it.
  ByteRange innerReach = {};
  /// Over all its tiles and those other repeats, for the first microbatch and the first layer.
  ByteRange hull = {};

  bool isInLoop() const { return part != Part::Before && part != Part::After; }
};

struct PipelineForm {
  /// Throws if the program does not have the form that `makePipeline` takes.
  PipelineForm(const Executable &executable, const Program &program, int64_t stages);

  Part partOf(int32_t step) const;
  /// The first stage that runs the part, and the one after the last.
  std::pair<int64_t, int64_t> stagesOf(Part part) const;
  /// What a stage adds to something in the part that has this advance.
  int64_t offsetOn(int64_t stage, Part part, std::span<const int64_t> advance) const;
  /// All that the use may touch on one stage, in any tick.
  ByteRange hullOn(int64_t stage, const BufferUse &use) const;
  int64_t ticks() const { return microbatches + stages - 1; }

  int64_t stages, tilesPerStage, microbatches = 0, layers = 0;
  /// The steps that begin and end the two loops.
  int32_t loop = -1, loopEnd = -1, layerLoop = -1, layerLoopEnd = -1;
  Usage usage;
  /// By buffer.
  std::vector<std::vector<BufferUse>> uses;
};

/// Adds, for each tile, the bytes that a touch names as it is carried over `reach`.
void addTouchedBytes(const Program &program, const Touch &touch, const ByteRange &reach,
                     std::vector<Runs> &byTile);

inline ByteRange hullOf(const ByteRange &a, const ByteRange &b) {
  if (a.size() == 0 || b.size() == 0)
    return a.size() == 0 ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// What a range covers as it moves `count` times by `stride`, starting from move `first`.
inline ByteRange slide(const ByteRange &range, int64_t stride, int64_t first, int64_t count) {
  return sweep({range.begin + first * stride, range.end + first * stride}, {&stride, 1},
               {&count, 1});
}

} // namespace tilec::schedule

#endif // TILEC_LIB_SCHEDULE_PIPELINEFORM_H
