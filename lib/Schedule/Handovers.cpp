#include "Handovers.h"

#include "Copies.h"

#include <algorithm>
#include <map>

namespace tilec::schedule {
namespace {

/// What copies and fills work in.
constexpr int64_t word = 8;
/// A shorter gap is sent too: a link takes it in less time than a transfer takes to start, and each
/// transfer costs table entries.
constexpr int64_t shortestGap = 32;

ByteRange wholeWords(const ByteRange &range) {
  return {floorDiv(range.begin, word) * word, roundUp(range.end, word)};
}

Runs runsToSend(const Runs &needed) {
  Runs runs;
  for (const ByteRange &exact : needed) {
    ByteRange run = wholeWords(exact);
    if (!runs.empty() && run.begin - runs.back().end < shortestGap)
      runs.back().end = run.end;
    else
      runs.push_back(run);
  }
  return runs;
}

Runs intersect(const Runs &a, const Runs &b) { return subtract(a, subtract(a, b)); }

class HandoverPlanner {
public:
  HandoverPlanner(const Program &program, const PipelineForm &form, int32_t buffer)
      : program(program), form(form), buffer(buffer), uses(form.uses[buffer]) {}

  Handover run() {
    auto writeInLoop = std::ranges::find_if(uses, isWriteInLoop);
    if (writeInLoop != uses.end()) {
      handover.stride = writeInLoop->microbatchStride;
      checkIdleTicks();
    }
    if (!any(isLaterRead))
      return {};
    if (any(isEarlyWrite) && form.usage.outlivesIteration(buffer, form.layerLoop))
      planTravel();
    if (any(isWriteBefore))
      planOnce();
    return std::move(handover);
  }

private:
  static bool isWriteBefore(const BufferUse &use) { return use.writes && use.part == Part::Before; }
  static bool isWriteInLoop(const BufferUse &use) { return use.writes && use.isInLoop(); }
  static bool isEarlyWrite(const BufferUse &use) {
    return isWriteInLoop(use) && use.part <= Part::Layers;
  }
  static bool isLaterRead(const BufferUse &use) { return use.reads && use.part >= Part::Layers; }

  bool any(bool (*holds)(const BufferUse &)) const { return std::ranges::any_of(uses, holds); }

  [[noreturn]] void refuse(std::string_view reason) const {
    fail("'{}' cannot be pipelined: {}", program.buffers[buffer].name, reason);
  }

  /// Each microbatch must make its own value, in bytes that are its own or are reused whole.
  void checkIdleTicks() const {
    int64_t stride = handover.stride;
    ByteRange slot;
    for (const BufferUse &use : uses) {
      if (!use.isInLoop())
        continue;
      if (use.microbatchStride != stride)
        refuse("its uses move differently from one microbatch to the next");
      slot = hullOf(slot, slide(use.hull, use.layerStride, 0, form.layers));
    }
    if (stride == 0) {
      if (any(isWriteBefore))
        refuse("each microbatch updates it");
      return;
    }
    if (any(isEarlyWrite))
      slot = wholeWords(slot);
    if (slot.size() > std::abs(stride) || (any(isEarlyWrite) && stride % word != 0))
      refuse("its microbatches do not lie apart, one after another");
    for (int64_t first : {1 - form.stages, form.microbatches})
      for (const BufferUse &use : uses)
        if (isWriteBefore(use) && use.hull.overlaps(slide(slot, stride, first, form.stages - 1)) &&
            (first < 0 || any(isEarlyWrite)))
          refuse("it holds more than its microbatches");
  }

  /// Of each tile, over all layers and the first `microbatches`.
  template <typename Choose>
  std::vector<Runs> bytesOf(const Choose &choose, int64_t microbatches) const {
    std::vector<Runs> byTile(form.tilesPerStage);
    for (const BufferUse &use : uses)
      if (choose(use))
        addTouchedBytes(program, use.touch,
                        slide(slide(use.innerReach, use.layerStride, 0, form.layers),
                              use.microbatchStride, 0, microbatches),
                        byTile);
    std::ranges::for_each(byTile, coalesce);
    return byTile;
  }

  void planTravel() {
    std::vector<Runs> read = bytesOf(isLaterRead, 1);
    // After the loop a stack is read as a whole, and not slot by slot.
    bool isReadWhole = handover.stride != 0 && any([](const BufferUse &use) {
                         return use.reads && use.part == Part::After;
                       });
    handover.travelling = bytesOf(isEarlyWrite, 1);
    for (size_t tile = 0; tile < read.size(); ++tile) {
      Runs &runs = handover.travelling[tile];
      runs = runsToSend(isReadWhole ? runs : intersect(runs, read[tile]));
      for (const ByteRange &run : runs)
        handover.slot = hullOf(handover.slot, run);
    }
  }

  void planOnce() {
    auto isSent = [&](const BufferUse &use) {
      const auto *compute = std::get_if<ComputeStep>(&program.steps[use.touch.step]);
      return isWriteBefore(use) &&
             !(compute && runsOnEveryStage(use.part, compute->calls[use.touch.item].call));
    };
    auto isLayersRead = [](const BufferUse &use) { return use.reads && use.part == Part::Layers; };
    std::vector<Runs> written = bytesOf(isSent, 1);
    handover.toAllStages = bytesOf(isLayersRead, form.microbatches);
    handover.toLastStage = bytesOf(isLaterRead, form.microbatches);
    for (size_t tile = 0; tile < written.size(); ++tile) {
      Runs &toAll = handover.toAllStages[tile], &toLast = handover.toLastStage[tile];
      toAll = runsToSend(intersect(written[tile], toAll));
      toLast = subtract(runsToSend(intersect(written[tile], toLast)), toAll);
    }
  }

  const Program &program;
  const PipelineForm &form;
  int32_t buffer;
  const std::vector<BufferUse> &uses;
  Handover handover;
};

/// The tiles that have each run.
std::map<std::pair<int64_t, int64_t>, std::vector<int32_t>>
tilesByRun(std::span<const Runs> byTile) {
  std::map<std::pair<int64_t, int64_t>, std::vector<int32_t>> tiles;
  for (int32_t tile = 0; tile < std::ssize(byTile); ++tile)
    for (const ByteRange &run : byTile[tile])
      tiles[{run.begin, run.end}].push_back(tile);
  return tiles;
}

void addUnlessEmpty(ExchangeStep &phase, TransferGroup group) {
  if (!group.transfers.empty())
    phase.groups.push_back(std::move(group));
}

} // namespace

Handover planHandover(const Program &program, const PipelineForm &form, int32_t buffer) {
  return HandoverPlanner(program, form, buffer).run();
}

void HandoverSteps::send(TransferGroup &group, int64_t sender, std::span<const int32_t> receivers,
                         const Runs &runs, int64_t source, int64_t destination) const {
  if (runs.empty())
    return;
  int64_t longest = target.longestTransfer / 4 * 4;
  for (const ByteRange &run : runs)
    for (int64_t at = run.begin; at < run.end; at += longest)
      group.transfers.push_back({int32_t(sender), int32_t(source + at), int32_t(destination + at),
                                 int32_t(std::min(longest, run.end - at)),
                                 int32_t(group.receiverStarts.size() - 1)});
  appendTiles(group.receiverTiles, receivers, 0);
  group.receiverStarts.push_back(int32_t(group.receiverTiles.size()));
}

void HandoverSteps::addOnce(TransferGroup group, int64_t front, const Handover &handover) {
  for (int64_t tile = 0; tile < std::ssize(handover.toAllStages); ++tile) {
    std::vector<int32_t> twins;
    for (int64_t stage = 1; stage < form.stages; ++stage)
      twins.push_back(int32_t(tile + stage * form.tilesPerStage));
    send(group, tile, twins, handover.toAllStages[tile], front, front);
    send(group, tile, std::span(twins).last(1), handover.toLastStage[tile], front, front);
  }
  addUnlessEmpty(once, std::move(group));
}

void HandoverSteps::addShift(Program &program, const TransferGroup &like, int64_t front,
                             const Handover &handover) {
  int32_t buffer = like.sourceBuffer;
  const Shape advance = {handover.stride};
  TransferGroup direct = like, landed = like;
  direct.sourceAdvance = direct.destinationAdvance = landed.sourceAdvance = advance;
  if (form.stages > 2) {
    landed.destinationBuffer = int32_t(program.buffers.size());
    program.buffers.push_back({program.buffers[buffer].name + ", arriving", like.origin,
                               handover.slot.size(), program.buffers[buffer].tiles});
  }
  std::vector<int32_t> holders;
  for (int32_t tile = 0; tile < std::ssize(handover.travelling); ++tile)
    if (!handover.travelling[tile].empty())
      holders.push_back(tile);

  for (int64_t stage = 1; stage < form.stages; ++stage) {
    int64_t base = front - stage * handover.stride, sending = (stage - 1) * form.tilesPerStage;
    bool isLast = stage + 1 == form.stages;
    for (int32_t tile : holders) {
      auto twin = int32_t(tile + sending + form.tilesPerStage);
      send(isLast ? direct : landed, tile + sending, {&twin, 1}, handover.travelling[tile], base,
           isLast ? base : -handover.slot.begin);
    }
    Call fill{.kernel = Kernel::Fill,
              .bytes = handover.slot.size(),
              .writes = {{.buffer = buffer, .address = base + handover.slot.begin}}};
    appendTiles(fills.calls.emplace_back(TileCall{{}, fill, like.origin}).tiles, holders, sending);
    if (isLast)
      break;
    for (const auto &[run, tiles] : tilesByRun(handover.travelling)) {
      Call copy{.kernel = Kernel::Copy, .bytes = run.second - run.first};
      copy.reads = {
          {.buffer = landed.destinationBuffer, .address = run.first - handover.slot.begin}};
      copy.writes = {{.buffer = buffer, .address = base + run.first, .advance = advance}};
      appendTiles(copies.calls.emplace_back(TileCall{{}, copy, like.origin}).tiles, tiles,
                  sending + form.tilesPerStage);
    }
  }
  addUnlessEmpty(shift, std::move(landed));
  addUnlessEmpty(shift, std::move(direct));
}

void HandoverSteps::add(Program &program, int32_t buffer, int64_t front, const Handover &handover) {
  const TransferGroup like = {program.buffers[buffer].origin, Reason::Layout, buffer, buffer};
  addOnce(like, front, handover);
  if (handover.slot.size() > 0)
    addShift(program, like, front, handover);
}

} // namespace tilec::schedule
