#include "Copies.h"
#include "Handovers.h"
#include "Phases.h"

#include "tilec/Package/Walk.h"
#include "tilec/Schedule/Chips.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Parallel.h"

#include <algorithm>
#include <utility>

using namespace tilec::schedule;

namespace tilec {
namespace {

/// An idle tick reads past the ends of a stack, and a resident cannot grow. So a constant that
/// microbatches step through is copied to a transient buffer. Returns whether there was any.
bool copyStackedConstants(const Executable &executable, Program &program,
                          const PipelineForm &form) {
  ComputeStep copies;
  for (int32_t index = 0; index < std::ssize(form.uses); ++index) {
    const Buffer name = program.buffers[index];
    if (name.resident < 0 || std::ranges::none_of(form.uses[index], &BufferUse::microbatchStride))
      continue;
    const Resident &resident = executable.residents[name.resident];
    Call copy{.kernel = Kernel::Copy, .bytes = roundUp(resident.bytes, 8)};
    copy.reads = {{.buffer = static_cast<int32_t>(program.buffers.size())}};
    copy.writes = {{.buffer = index}};
    std::ranges::sort(copies.calls.emplace_back(TileCall{resident.tiles, copy, name.origin}).tiles);
    program.buffers[index] = {name.name, name.origin, copy.bytes, name.tiles};
    program.buffers.push_back(name);
  }
  if (copies.calls.empty())
    return false;
  program.steps.emplace(program.steps.begin() + 1, std::move(copies));
  return true;
}

/// What each stage reads of one resident, in any program.
struct ResidentShare {
  std::vector<ByteRange> byStage;
  /// Kernels need their operands aligned, and a transfer needs less.
  int64_t alignment = 8;
};

void noteReads(const Program &program, const PipelineForm &form, std::span<ResidentShare> shares) {
  for (size_t buffer = 0; buffer < form.uses.size(); ++buffer) {
    if (program.buffers[buffer].resident < 0)
      continue;
    ResidentShare &share = shares[program.buffers[buffer].resident];
    for (const BufferUse &use : form.uses[buffer]) {
      for (auto [stage, end] = form.stagesOf(use.part); stage < end; ++stage)
        share.byStage[stage] = hullOf(share.byStage[stage], form.hullOn(stage, use));
      if (std::holds_alternative<ComputeStep>(program.steps[use.touch.step]))
        share.alignment = bufferAlignment;
    }
  }
}

/// Gives each stage that reads the resident a window of it. Returns where each window starts.
Shape cutResident(Resident &resident, const ResidentShare &share, int64_t tilesPerStage) {
  auto alignDown = [&](int64_t bytes) {
    return std::max<int64_t>(bytes, 0) / share.alignment * share.alignment;
  };
  int64_t widest = 0;
  for (const ByteRange &read : share.byStage)
    widest = std::max(widest, read.end - alignDown(read.begin));
  int64_t lastStart = alignDown(resident.bytes - widest);

  Shape starts;
  const std::vector<int32_t> tiles = std::exchange(resident.tiles, {});
  const Shape offsets = std::exchange(resident.offsets, {});
  for (const ByteRange &read : share.byStage) {
    int64_t stage = std::ssize(starts);
    starts.push_back(std::min(alignDown(read.begin), lastStart));
    if (read.size() == 0)
      continue;
    appendTiles(resident.tiles, tiles, stage * tilesPerStage);
    for (int64_t offset : offsets)
      resident.offsets.push_back(offset + starts.back());
  }
  resident.bytes -= lastStart;
  resident.addresses.clear();
  return starts;
}

/// Puts each step of one program on the stages that run it.
class Stager {
public:
  Stager(Program &program, const PipelineForm &form)
      : program(program), form(form), fronts(program.buffers.size(), Shape(form.stages)) {}

  /// `windows` has what `cutResident` returned, for each resident.
  void run(const Executable &executable, std::span<const Shape> windows,
           std::span<const Handover> handovers) {
    HandoverSteps added(executable.target, form);
    for (int32_t index = 0; index < std::ssize(handovers); ++index) {
      Buffer &buffer = program.buffers[index];
      if (buffer.resident < 0) {
        grow(index, handovers[index]);
        added.add(program, index, fronts[index][0], handovers[index]);
        continue;
      }
      buffer.bytes = executable.residents[buffer.resident].bytes;
      buffer.tiles = std::ssize(executable.residents[buffer.resident].tiles);
      std::ranges::transform(windows[buffer.resident], fronts[index].begin(), std::negate());
    }
    parallelFor(std::ssize(program.steps), [&](int64_t index) {
      Part part = form.partOf(static_cast<int32_t>(index));
      std::visit([&](auto &step) { place(step, part); }, program.steps[index]);
    });
    std::get<RepeatStep>(program.steps[form.loop]).count = form.ticks();
    std::get<RepeatStep>(program.steps[form.layerLoop]).count /= form.stages;
    insert(form.loop + 1, std::move(added.shift), std::move(added.copies));
    insert(form.loop, std::move(added.once), std::move(added.fills));
  }

private:
  void insert(int32_t step, ExchangeStep phase, ComputeStep compute) {
    if (!compute.calls.empty())
      program.steps.emplace(program.steps.begin() + step, std::move(compute));
    if (!phase.groups.empty())
      program.steps.emplace(program.steps.begin() + step, std::move(phase));
  }

  /// Makes room for the idle ticks, at either end.
  void grow(int32_t index, const Handover &handover) {
    Buffer &buffer = program.buffers[index];
    ByteRange all = {0, buffer.bytes};
    bool isOnEveryStage = handover.slot.size() > 0;
    if (isOnEveryStage)
      all = hullOf(all, slide(handover.slot, handover.stride, 1 - form.stages,
                              form.ticks() + form.stages - 1));
    for (const BufferUse &use : form.uses[index]) {
      for (auto [stage, end] = form.stagesOf(use.part); stage < end; ++stage)
        all = hullOf(all, form.hullOn(stage, use));
      isOnEveryStage |= use.part == Part::Layers;
    }
    int64_t front = roundUp(-std::min<int64_t>(all.begin, 0), bufferAlignment);
    std::ranges::fill(fronts[index], front);
    buffer.bytes = front + roundUp(all.end, 8);
    buffer.tiles *= isOnEveryStage ? form.stages : 1;
  }

  int64_t offsetOn(int64_t stage, Part part, int32_t buffer, const Shape &advance) const {
    return fronts[buffer][stage] + form.offsetOn(stage, part, advance);
  }

  Call callOn(int64_t stage, Part part, Call call) const {
    for (std::vector<Operand> *side : {&call.reads, &call.writes})
      for (Operand &operand : *side)
        operand.address += offsetOn(stage, part, operand.buffer, operand.advance);
    for (Counter &counter : call.counters)
      counter.start += form.offsetOn(stage, part, counter.advance);
    return call;
  }

  void place(ComputeStep &step, Part part) const {
    for (const TileCall &original : std::exchange(step.calls, {})) {
      auto [first, end] =
          form.stagesOf(runsOnEveryStage(part, original.call) ? Part::Layers : part);
      for (int64_t stage = first; stage < end; ++stage) {
        Call call = callOn(stage, part, original.call);
        if (stage == first || call != step.calls.back().call)
          step.calls.push_back({{}, std::move(call), original.origin});
        appendTiles(step.calls.back().tiles, original.tiles, stage * form.tilesPerStage);
      }
    }
  }

  void place(ExchangeStep &step, Part part) const {
    for (TransferGroup &group : step.groups) {
      const TransferGroup original = std::exchange(group, emptyLike(group));
      for (auto [stage, end] = form.stagesOf(part); stage < end; ++stage)
        appendTransfers(group, original, stage * form.tilesPerStage,
                        offsetOn(stage, part, group.sourceBuffer, group.sourceAdvance),
                        offsetOn(stage, part, group.destinationBuffer, group.destinationAdvance));
    }
  }

  void place(HostStep &step, Part part) const {
    int64_t stage = form.stagesOf(part).first;
    for (HostGroup &group : step.groups)
      for (HostRun &run : group.runs) {
        run.tile += static_cast<int32_t>(stage * form.tilesPerStage);
        run.address += fronts[group.buffer][stage];
      }
  }

  void place(RepeatStep &, Part) const {}
  void place(EndStep &, Part) const {}

  Program &program;
  const PipelineForm &form;
  /// For each buffer and stage, where the buffer's old first byte now lies.
  std::vector<Shape> fronts;
};

} // namespace

void makePipeline(Executable &executable, int64_t stages) {
  checkRange("the number of stages", stages, 1, limits::chips / executable.target.chips);
  if (stages == 1)
    return;
  if (!executable.state.empty() || std::ranges::any_of(executable.residents, &Resident::isState))
    fail("a pipeline cannot have state, which its idle ticks would change");

  std::vector<PipelineForm> forms;
  std::vector<std::vector<Handover>> handovers;
  std::vector<ResidentShare> shares(executable.residents.size(), {std::vector<ByteRange>(stages)});
  for (Program &program : executable.programs) {
    PipelineForm &form = forms.emplace_back(executable, program, stages);
    if (copyStackedConstants(executable, program, form))
      form = PipelineForm(executable, program, stages);
    noteReads(program, form, shares);
    std::vector<Handover> &planned = handovers.emplace_back(program.buffers.size());
    parallelFor(std::ssize(planned), [&](int64_t buffer) {
      planned[buffer] = planHandover(program, form, static_cast<int32_t>(buffer));
    });
  }

  dropPairing(executable, executable.target.chips * stages);
  std::vector<Shape> windows;
  windows.reserve(shares.size());
  for (size_t index = 0; index < shares.size(); ++index)
    windows.push_back(
        cutResident(executable.residents[index], shares[index], executable.target.totalTiles()));
  for (size_t index = 0; index < forms.size(); ++index) {
    dropTimetables(executable.programs[index]);
    Stager(executable.programs[index], forms[index]).run(executable, windows, handovers[index]);
  }
  executable.target.chips *= stages;
}

} // namespace tilec
