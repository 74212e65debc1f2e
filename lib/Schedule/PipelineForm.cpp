#include "PipelineForm.h"

#include "tilec/Package/Walk.h"
#include "tilec/Support/Parallel.h"

#include <algorithm>
#include <map>
#include <set>

namespace tilec::schedule {
namespace {

/// Where the two loops stand in the `advance` of a step inside them.
constexpr size_t microbatchAxis = 0, layerAxis = 1;

int64_t strideAt(std::span<const int64_t> advance, size_t axis) {
  return axis < advance.size() ? advance[axis] : 0;
}

/// How many of the two loops lie around the part.
size_t depthOf(Part part) {
  return part == Part::Layers ? 2 : part == Part::Before || part == Part::After ? 0 : 1;
}

std::span<const int64_t> advanceOf(const Program &program, const Touch &touch) {
  const Step &step = program.steps[touch.step];
  if (const auto *compute = std::get_if<ComputeStep>(&step))
    return operandsOf(compute->calls[touch.item].call, touch.access)[touch.operand].advance;
  if (const auto *phase = std::get_if<ExchangeStep>(&step)) {
    const TransferGroup &group = phase->groups[touch.item];
    return touch.access == Access::Read ? group.sourceAdvance : group.destinationAdvance;
  }
  return {};
}

/// Calls visit(tiles, bytes) for each stretch that the touch names in the first iteration.
template <typename Visit>
void forEachStretch(const Program &program, const Touch &touch, const Visit &visit) {
  const Step &step = program.steps[touch.step];
  if (const auto *compute = std::get_if<ComputeStep>(&step)) {
    const TileCall &call = compute->calls[touch.item];
    visit(std::span(call.tiles), extentOf(call.call, touch.access, touch.operand));
  } else if (const auto *phase = std::get_if<ExchangeStep>(&step)) {
    const TransferGroup &group = phase->groups[touch.item];
    for (const Transfer &transfer : group.transfers)
      if (touch.access == Access::Read)
        visit(std::span(&transfer.sender, 1), sourceOf(transfer));
      else
        visit(group.receiversOf(transfer), destinationOf(transfer));
  } else {
    for (const HostRun &run : std::get<HostStep>(step).groups[touch.item].runs)
      visit(std::span(&run.tile, 1), ByteRange{run.address, run.address + run.bytes});
  }
}

/// Of the repeats directly inside an outermost one, that which steps through most weights.
int32_t findLayerLoop(const Executable &executable, const Program &program, const Usage &usage) {
  std::map<int32_t, std::set<int32_t>> residentsByLoop;
  for (int32_t buffer = 0; buffer < std::ssize(program.buffers); ++buffer)
    for (const Touch &touch : usage.touchesOf(buffer)) {
      int32_t resident = program.buffers[buffer].resident;
      if (resident < 0 || strideAt(advanceOf(program, touch), layerAxis) == 0)
        continue;
      int32_t repeat = usage.repeatAround(touch.step);
      while (repeat >= 0 && usage.countsAround(repeat).size() > layerAxis)
        repeat = usage.repeatAround(repeat);
      residentsByLoop[repeat].insert(resident);
    }
  int32_t best = -1;
  int64_t most = 0;
  for (const auto &[repeat, residents] : residentsByLoop) {
    int64_t bytes = 0;
    for (int32_t index : residents)
      bytes += executable.residents[index].bytes * std::ssize(executable.residents[index].tiles);
    if (bytes > most)
      std::tie(best, most) = std::pair(repeat, bytes);
  }
  if (best < 0 || usage.repeatAround(best) < 0)
    fail("a pipeline needs a loop over layers with their own weights, in a loop over microbatches");
  return best;
}

void checkSteps(const Program &program, const PipelineForm &form) {
  for (int32_t index = 0; index < std::ssize(program.steps); ++index) {
    const Step &step = program.steps[index];
    if (const auto *host = std::get_if<HostStep>(&step); host && !isPort(host->purpose))
      fail("a pipeline cannot {} in mid-program", nameOf(host->purpose));
    if (const auto *repeat = std::get_if<RepeatStep>(&step))
      for (size_t axis = 0; axis < depthOf(form.partOf(index)); ++axis)
        if (strideAt(repeat->advance, axis) != 0)
          fail("the stages of a pipeline share their steps, so no count may advance with the "
               "microbatches or the layers");
  }
}

BufferUse describeUse(const Program &program, const PipelineForm &form, const Touch &touch) {
  const auto *compute = std::get_if<ComputeStep>(&program.steps[touch.step]);
  bool writes = touch.access == Access::Write;
  BufferUse use = {touch, form.partOf(touch.step),
                   !writes || (compute && compute->calls[touch.item].call.accumulate), writes};
  std::span<const int64_t> advance = advanceOf(program, touch);
  size_t depth = depthOf(use.part);
  use.microbatchStride = depth > microbatchAxis ? strideAt(advance, microbatchAxis) : 0;
  use.layerStride = depth > layerAxis ? strideAt(advance, layerAxis) : 0;
  Shape counts = form.usage.countsAround(touch.step);
  std::fill_n(counts.begin(), depth, 1);
  use.innerReach = sweep({}, advance, counts);
  forEachStretch(program, touch,
                 [&](auto, const ByteRange &bytes) { use.hull = hullOf(use.hull, bytes); });
  if (use.hull.size() > 0)
    use.hull = sweep(use.hull, advance, counts);
  return use;
}

} // namespace

PipelineForm::PipelineForm(const Executable &executable, const Program &program, int64_t stages)
    : stages(stages), tilesPerStage(executable.target.totalTiles()), usage(program),
      uses(program.buffers.size()) {
  layerLoop = findLayerLoop(executable, program, usage);
  loop = usage.repeatAround(layerLoop);
  layerLoopEnd = usage.stepAt(usage.spanOf(layerLoop).last);
  loopEnd = usage.stepAt(usage.spanOf(loop).last);
  microbatches = std::get<RepeatStep>(program.steps[loop]).count;
  layers = std::get<RepeatStep>(program.steps[layerLoop]).count;
  checkSteps(program, *this);
  if (layers % stages != 0)
    fail("{} stages cannot share {} layers evenly", stages, layers);
  parallelFor(std::ssize(uses), [&](int64_t buffer) {
    for (const Touch &touch : usage.touchesOf(static_cast<int32_t>(buffer)))
      if (BufferUse use = describeUse(program, *this, touch); use.hull.size() > 0)
        uses[buffer].push_back(use);
  });
}

Part PipelineForm::partOf(int32_t step) const {
  if (step <= layerLoop)
    return step <= loop ? Part::Before : Part::Prologue;
  if (step < layerLoopEnd)
    return Part::Layers;
  return step < loopEnd ? Part::Epilogue : Part::After;
}

std::pair<int64_t, int64_t> PipelineForm::stagesOf(Part part) const {
  return {part > Part::Layers ? stages - 1 : 0, part < Part::Layers ? 1 : stages};
}

int64_t PipelineForm::offsetOn(int64_t stage, Part part, std::span<const int64_t> advance) const {
  advance = advance.first(std::min(advance.size(), depthOf(part)));
  return stage *
         (layers / stages * strideAt(advance, layerAxis) - strideAt(advance, microbatchAxis));
}

ByteRange PipelineForm::hullOn(int64_t stage, const BufferUse &use) const {
  int64_t share = layers / stages;
  return slide(slide(use.hull, use.layerStride, stage * share, share), use.microbatchStride, -stage,
               ticks());
}

void addTouchedBytes(const Program &program, const Touch &touch, const ByteRange &reach,
                     std::vector<Runs> &byTile) {
  forEachStretch(program, touch, [&](std::span<const int32_t> tiles, ByteRange bytes) {
    bytes = {bytes.begin + reach.begin, bytes.end + reach.end};
    for (int32_t tile : tiles) {
      Runs &runs = byTile[tile];
      if (!runs.empty() && runs.back().begin <= bytes.begin && bytes.begin <= runs.back().end)
        runs.back().end = std::max(runs.back().end, bytes.end);
      else
        runs.push_back(bytes);
    }
  });
}

} // namespace tilec::schedule
