#include "LoadedProgram.h"

#include "tilec/Support/Interrupt.h"
#include "tilec/Support/Limits.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Parallel.h"
#include "tilec/Support/Text.h"

#include <algorithm>

namespace tilec {
namespace {

/// What the step writes on each tile, over all iterations, in a form that `findOverlap` can search.
TileLists<ByteRange> writesByTile(const Target &target, const ComputeStep &step,
                                  const Shape &repeats) {
  TileLists<ByteRange> writes(target.totalTiles(), [&](const auto &add) {
    for (const auto &[tiles, call, origin] : step.calls)
      for (size_t index = 0; index < call.writes.size(); ++index) {
        ByteRange range =
            sweep(extentOf(call, Access::Write, index), call.writes[index].advance, repeats);
        for (int32_t tile : tiles)
          add(tile, range);
      }
  });
  for (int32_t tile : writes.tiles()) {
    std::span<ByteRange> ranges = writes[tile];
    std::ranges::sort(ranges, {}, &ByteRange::begin);
    for (size_t index = 1; index < ranges.size(); ++index)
      ranges[index].end = std::max(ranges[index].end, ranges[index - 1].end);
  }
  return writes;
}

/// The tile cycles that take the host about as long as it takes to wake a thread.
constexpr int64_t workForThreads = 50'000;

} // namespace

LoadedProgram::LoadedProgram(const Host &host, const Program &program)
    : host(host), program(program), modelled(costOf(host.package.executable.target, program)),
      stages(program.steps.size()) {
  if (modelled.cycles > limits::simulatedCycles - modelled.ioCycles)
    fail("the program takes {} modelled cycles, and the limit for a simulation is {}\n  note: "
         "--timing-only has no such limit",
         withCommas(modelled.cycles), withCommas(limits::simulatedCycles));
  std::vector<Shape> repeats = enclosingRepeats(program);
  parallelFor(std::ssize(stages),
              [&](int64_t index) { stages[index] = prepareStage(index, repeats[index]); });
}

std::unique_ptr<LoadedProgram::Stage> LoadedProgram::prepareStage(size_t index,
                                                                  const Shape &repeats) const {
  const Target &target = host.package.executable.target;
  const std::vector<Step> &steps = program.steps;
  // The last step is an output, so a phase always has a successor.
  const auto *exchange = std::get_if<ExchangeStep>(&steps[index]);
  const auto *compute = std::get_if<ComputeStep>(&steps[index + (exchange != nullptr)]);
  bool followsPhase = index > 0 && std::holds_alternative<ExchangeStep>(steps[index - 1]);
  if (!exchange && (!compute || followsPhase))
    return nullptr;

  const ComputeStep none;
  const ComputeStep &step = compute ? *compute : none;
  auto stage = std::make_unique<Stage>();
  for (const TileCall &tileCall : step.calls)
    stage->calls.emplace_back(tileCall.call);
  stage->callsByTile = {target.totalTiles(), [&](const auto &add) {
                          for (int32_t call = 0; call < std::ssize(step.calls); ++call)
                            for (int32_t tile : step.calls[call].tiles)
                              if (host.partition.isLocal(tile))
                                add(tile, call);
                        }};
  std::span<const int32_t> receivers;
  if (exchange)
    receivers = stage->phase
                    .emplace(target, *exchange, repeats, host.partition, host.memory,
                             writesByTile(target, step, repeats))
                    .receivers();
  std::ranges::set_union(receivers, stage->callsByTile.tiles(), std::back_inserter(stage->tiles));

  int64_t cycles = modelled.steps[index].cycles;
  if (exchange && compute)
    cycles += modelled.steps[index + 1].cycles;
  stage->worthThreads = cycles * std::ssize(stage->tiles) > workForThreads;
  return stage;
}

void LoadedProgram::runStage(const Stage &stage, std::span<const int64_t> iterations,
                             const std::stop_token &stop) {
  auto forEachTile = [&](std::span<const int32_t> tiles, const auto &body) {
    if (stage.worthThreads)
      parallelFor(std::ssize(tiles), [&](int64_t index) { body(tiles[index]); });
    else
      std::ranges::for_each(tiles, body);
  };
  const std::optional<Phase> &phase = stage.phase;
  if (phase)
    phase->crossProcesses(mail, iterations);
  if (phase && phase->hasUrgentCopies())
    forEachTile(phase->receivers(),
                [&](int32_t tile) { phase->receive(tile, /*urgent=*/true, mail, iterations); });
  forEachTile(stage.tiles, [&](int32_t tile) {
    if (phase)
      phase->receive(tile, /*urgent=*/false, mail, iterations);
    for (int32_t call : stage.callsByTile[tile])
      stage.calls[call].run(host.memory.of(tile), iterations, stop);
  });
}

std::vector<Tensor> LoadedProgram::run(std::span<const Tensor> inputs, Spills &spills,
                                       const std::stop_token &stop) {
  const std::vector<HostArray> arrays = spills.arraysFor(program, inputs);
  std::span<const HostArray> outputs =
      std::span(arrays).subspan(inputs.size(), program.outputs.size());
  Host::checkFits(program.steps, arrays, "input", program.inputs);
  auto runHostStep = [&](const HostStep &step, std::span<const int64_t> iterations) {
    switch (step.purpose) {
    case Purpose::Input:
    case Purpose::Load:
      return host.send(step, arrays, iterations, Gaps::Zeroed);
    case Purpose::Output:
      return host.receive(step, outputs, iterations);
    case Purpose::Store:
      spills.noteStore(program, step, iterations);
      return host.receive(step, arrays, iterations);
    case Purpose::Stream:
      return host.stream(step, iterations);
    }
  };

  Progress progress("simulating", modelled.cycles + modelled.ioCycles);
  forEachExecutedStep(program, [&](size_t index, std::span<const int64_t> iterations) {
    throwIfStopped(stop);
    if (stages[index])
      runStage(*stages[index], iterations, stop);
    else if (const auto *step = std::get_if<HostStep>(&program.steps[index]))
      runHostStep(*step, iterations);
    progress.advance(modelled.steps[index].cycles);
  });
  std::vector<Tensor> results;
  if (host.partition.rank == 0)
    std::ranges::transform(outputs, std::back_inserter(results), &HostArray::tensor);
  return results;
}

} // namespace tilec
