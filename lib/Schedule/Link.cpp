#include "tilec/Schedule/Link.h"

#include "Placement.h"

#include "tilec/Package/Cost.h"
#include "tilec/Package/Repeats.h"
#include "tilec/Support/Parallel.h"

#include <algorithm>
#include <map>
#include <utility>

using tilec::schedule::Placement;

namespace tilec {
namespace {

/// The tiles, parted by where the call's reads lie on them.
std::vector<std::vector<int32_t>> tilesByAddress(TileCall &tileCall, const Placement &placement) {
  std::vector<int32_t> residents;
  for (const Operand &operand : tileCall.call.reads)
    if (placement.isResident(operand.buffer))
      residents.push_back(operand.buffer);

  std::vector<std::vector<int32_t>> parts;
  if (residents.empty() && !tileCall.tiles.empty()) {
    parts.push_back(std::move(tileCall.tiles));
    return parts;
  }
  std::map<Shape, size_t> partAt;
  Shape bases(residents.size());
  for (int32_t tile : tileCall.tiles) {
    std::ranges::transform(residents, bases.begin(),
                           [&](int32_t buffer) { return placement.baseOf(buffer, tile); });
    auto [entry, isNew] = partAt.try_emplace(bases, parts.size());
    if (isNew)
      parts.emplace_back();
    parts[entry->second].push_back(tile);
  }
  return parts;
}

void link(Call &call, std::span<const int32_t> tiles, const Placement &placement) {
  for (Operand &operand : call.reads)
    operand.address += placement.baseOf(std::exchange(operand.buffer, -1), tiles.front());
  for (Operand &operand : call.writes)
    operand.address += placement.writableBaseOf(std::exchange(operand.buffer, -1), tiles);
}

void link(ComputeStep &step, const Placement &placement) {
  std::vector<TileCall> linked;
  linked.reserve(step.calls.size());
  for (TileCall &tileCall : step.calls) {
    std::vector<std::vector<int32_t>> parts = tilesByAddress(tileCall, placement);
    for (std::vector<int32_t> &tiles : parts) {
      Call call = &tiles == &parts.back() ? std::move(tileCall.call) : tileCall.call;
      link(call, tiles, placement);
      linked.push_back({std::move(tiles), std::move(call), tileCall.origin});
    }
  }
  step.calls = std::move(linked);
}

void link(HostStep &step, const Placement &placement) {
  for (HostGroup &group : step.groups) {
    int32_t buffer = std::exchange(group.buffer, -1);
    for (HostRun &run : group.runs)
      run.address += readsTiles(step.purpose) ? placement.baseOf(buffer, run.tile)
                                              : placement.writableBaseOf(buffer, {&run.tile, 1});
  }
}

void link(Step &step, const Placement &placement) {
  if (auto *compute = std::get_if<ComputeStep>(&step))
    link(*compute, placement);
  else if (auto *exchange = std::get_if<ExchangeStep>(&step))
    link(*exchange, placement);
  else if (auto *host = std::get_if<HostStep>(&step))
    link(*host, placement);
}

} // namespace

void link(Executable &executable) {
  for (Program &program : executable.programs) {
    Placement placement(executable, program);
    parallelFor(std::ssize(program.steps),
                [&](int64_t index) { link(program.steps[index], placement); });
  }
}

int64_t cyclesOnceLinked(const Executable &executable, const Program &program) {
  Placement placement(executable, program);
  Shape cycles(program.steps.size());
  parallelFor(std::ssize(cycles), [&](int64_t index) {
    const auto *host = std::get_if<HostStep>(&program.steps[index]);
    if (host && isPort(host->purpose))
      return;
    Step step = program.steps[index];
    link(step, placement);
    cycles[index] = costOf(executable.target, step).cycles;
  });

  int64_t total = 0;
  Shape executions = executionsByStep(program);
  for (size_t index = 0; index < cycles.size(); ++index)
    total = checkedAdd(total, checkedMul(cycles[index], executions[index]));
  return total;
}

} // namespace tilec
