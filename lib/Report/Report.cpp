#include "tilec/Report/Report.h"

#include "Activity.h"
#include "LiveBuffers.h"
#include "MemoryProfile.h"
#include "Page.h"
#include "Steps.h"
#include "TimetablePicture.h"
#include "tilec/Package/Package.h"
#include "tilec/Target/Timing.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace tilec {
namespace {

using namespace report;
using Json = nlohmann::json;

template <typename Range, typename Describe>
Json arrayOf(const Range &items, const Describe &describe) {
  Json array = Json::array();
  for (const auto &item : items)
    array.push_back(describe(item));
  return array;
}

Json describe(const CyclesByKind &cycles) {
  Json byKind = Json::object();
  for (size_t kind = 0; kind < costKindCount; ++kind)
    if (cycles[kind] != 0)
      byKind[std::string(nameOf(static_cast<CostKind>(kind)))] = cycles[kind];
  return byKind;
}

Json describe(const Target &target) {
  return {{"name", target.name},
          {"chips", target.chips},
          {"tiles", target.tiles},
          {"clockHz", target.clockHz},
          {"memoryBase", target.memoryBase},
          {"region1Base", target.region1Base},
          {"memoryLimit", target.memoryLimit},
          {"runtimeBytes", target.runtimeBytes}};
}

Json describe(const OperationInfo &operation, const CyclesByKind &cycles) {
  auto axis = [](const GridAxis &axis) -> Json {
    return {{"name", axis.name},
            {"extent", axis.extent},
            {"parts", axis.parts},
            {"block", axis.block},
            {"chunks", axis.chunks}};
  };
  auto plan = [](const RejectedPlan &plan) -> Json {
    return {
        {"grid", plan.grid}, {"reason", plan.reason}, {"cycles", plan.cycles}, {"pin", plan.pin}};
  };
  return {{"name", operation.name},
          {"kind", operation.kind},
          {"location", operation.location},
          {"shapes", operation.shapes},
          {"precision", operation.precision},
          {"grid", arrayOf(operation.grid, axis)},
          {"gridText", gridText(operation.grid)},
          {"rejected", arrayOf(operation.rejected, plan)},
          {"estimatedCycles", operation.estimatedCycles},
          {"multiplyAdds", operation.multiplyAdds},
          {"byKind", describe(cycles)}};
}

/// One phase in which every tile receives an equal part of `bytes`.
int64_t exchangeBound(const Target &target, int64_t bytes) {
  int64_t each = bytes / target.totalTiles();
  return bytes == 0 ? 0 : timing::exchange(timing::transferLength(target, each, /*paired=*/true));
}

/// Writes what Page/Data.js reads.
class ReportData {
public:
  ReportData(const Executable &executable, const ReportOptions &options)
      : executable(executable), options(options), target(executable.target),
        program(programAt(executable, options.program)), cost(costOf(target, program)),
        activity(activityOf(target, program, cost)), liveBytes(liveBytesByStep(program)) {}

  Json all() const {
    return {{"title", options.title},
            {"doesNotFit", options.doesNotFit ? Json(options.doesNotFit->message) : Json()},
            {"estimatedTensors",
             estimate() ? arrayOf(estimate()->tensors,
                                  [&](const Buffer &buffer) { return tensor(buffer, buffer.name); })
                        : Json()},
            {"entry", program.entry},
            {"size", program.size},
            {"programs", executable.programs.size()},
            {"target", describe(target)},
            {"totals", totals()},
            {"memory", memory()},
            {"operations", operations()},
            {"steps", steps()},
            {"buffers", buffers()},
            {"computeCycles", activity.computeCycles},
            {"tilesPerBand", activity.tilesPerBand}};
  }

private:
  const MemoryEstimate *estimate() const {
    return options.doesNotFit && options.doesNotFit->estimate ? &*options.doesNotFit->estimate
                                                              : nullptr;
  }

  Json totals() const {
    int64_t received = 0, linkCycles = 0, hostBytes = cost.streamedBytes + cost.spilledBytes;
    for (size_t index = 0; index < program.steps.size(); ++index) {
      const StepCost &step = cost.steps[index];
      if (std::holds_alternative<ExchangeStep>(program.steps[index]))
        received = checkedAdd(received, checkedMul(step.receivedBytes, step.iterations));
      linkCycles += step.linkCycles * step.iterations;
    }
    return {{"cycles", cost.cycles},
            {"ioCycles", cost.ioCycles},
            {"byKind", describe(cost.byKind)},
            {"phases", cost.phases},
            {"transfers", cost.transfers},
            {"streamedBytes", cost.streamedBytes},
            {"spilledBytes", cost.spilledBytes},
            {"exchangedBytes", cost.exchangedBytes},
            {"multiplyAdds", cost.multiplyAdds},
            {"peakCycles", cost.peakCycles},
            {"exchangeBound", exchangeBound(target, received)},
            {"linkBound", linkCycles},
            {"hostBound",
             timing::host(target, hostBytes / target.chips, hostBytes / target.totalTiles())}};
  }

  int64_t peakStep() const {
    int64_t given = options.doesNotFit ? options.doesNotFit->peakStep : -1;
    if (given >= 0 && given < std::ssize(liveBytes))
      return given;
    // A peak often lasts from the start of a repeat, where no operation is there to name.
    auto rank = [&](int64_t step) {
      return std::pair(liveBytes[step], !cost.steps[step].shares.empty());
    };
    int64_t peak = 0;
    for (int64_t step = 1; step < std::ssize(liveBytes); ++step)
      peak = rank(step) > rank(peak) ? step : peak;
    return peak;
  }

  Json residentsOn(int32_t tile) const {
    Json pieces = Json::array();
    for (const Resident &resident : executable.residents) {
      size_t piece = std::ranges::find(resident.tiles, tile) - resident.tiles.begin();
      if (piece < resident.addresses.size())
        pieces.push_back({{"name", resident.name},
                          {"address", resident.addresses[piece]},
                          {"bytes", resident.bytes},
                          {"isState", resident.isState}});
    }
    return pieces;
  }

  Json memory() const {
    MemoryProfile profile =
        estimate() ? profileMemory(target, *estimate()) : profileMemory(executable);
    int64_t peak = peakStep();
    return {{"peakTileBytes", profile.peakTileBytes},
            {"fullestTile", profile.fullestTile},
            {"codeBytes", profile.reserved.code},
            {"reservedTableBytes", profile.reserved.tables},
            {"arenaBytes", profile.arenaBytes},
            {"totalResidentBytes", profile.totalResidentBytes},
            {"ownArenaBytes", estimate() ? profile.arenaBytes : arenaBytesOf(target, program)},
            {"totalStateBytes", profile.totalStateBytes},
            {"weightBytes", profile.weightBytes},
            {"stateBytes", profile.stateBytes},
            {"weights", residentsOn(profile.fullestTile)},
            {"peakStep", peak},
            {"residentBytes", profile.residentBytes},
            {"tableBytes", activity.tableBytes},
            {"heldBytes", heldBytesByTile(target, program, peak)}};
  }

  Json operations() const {
    Json array = Json::array();
    for (size_t index = 0; index < program.operations.size(); ++index)
      array.push_back(describe(program.operations[index], cost.byOrigin[index]));
    OperationInfo none = {.name = std::string(originName(program, -1))};
    array.push_back(describe(none, cost.byOrigin.back()));
    return array;
  }

  Json moves(const ExchangeStep &phase) const {
    return arrayOf(provenanceOf(phase), [&](const Provenance &entry) -> Json {
      return {{"origin", originIndex(program, entry.origin)},
              {"reason", nameOf(entry.reason)},
              {"transfers", entry.transfers},
              {"sentBytes", entry.sentBytes},
              {"receivedBytes", entry.receivedBytes}};
    });
  }

  Json timetable(const ExchangeStep &phase, const StepCost &stepCost) const {
    if (stepCost.makespan == 0)
      return nullptr;
    TimetablePicture picture = pictureOf(target, phase, stepCost.makespan, cost.phases);
    auto row = [](const TimetableRow &row) -> Json {
      return {{"tile", row.tile}, {"sending", row.sending}, {"receiving", row.receiving}};
    };
    return {{"makespan", stepCost.makespan},
            {"fixedCycles", timing::exchange(0)},
            {"busiestSide", picture.isBusiestSending ? "sending" : "receiving"},
            {"cyclesPerColumn", picture.cyclesPerColumn},
            {"rows", arrayOf(picture.rows, row)}};
  }

  Json step(size_t index) const {
    const StepCost &stepCost = cost.steps[index];
    auto share = [&](const CostShare &share) -> Json {
      return {{"origin", originIndex(program, share.origin)},
              {"kind", nameOf(share.kind)},
              {"cycles", share.cycles}};
    };
    Json step = {{"kind", kindOf(program.steps[index])},
                 {"origin", originIndex(program, mainOrigin(stepCost))},
                 {"cycles", stepCost.cycles},
                 {"iterations", stepCost.iterations},
                 {"busyTiles", stepCost.busyTiles},
                 {"busiestTile", stepCost.busiestTile},
                 {"balance", std::round(stepCost.balance * 1000) / 1000},
                 {"bytes", stepCost.bytes},
                 {"shares", arrayOf(stepCost.shares, share)},
                 {"liveBytes", liveBytes[index]},
                 {"levels", activity.levels[index]}};
    if (const auto *phase = std::get_if<ExchangeStep>(&program.steps[index]))
      step.update({{"moves", moves(*phase)},
                   {"receivedBytes", stepCost.receivedBytes},
                   {"transfers", stepCost.transfers},
                   {"linkCycles", stepCost.linkCycles},
                   {"load", stepCost.load},
                   {"timetable", timetable(*phase, stepCost)}});
    if (const auto *repeat = std::get_if<RepeatStep>(&program.steps[index]))
      step.update({{"count", repeat->count}, {"advance", repeat->advance}});
    return step;
  }

  Json steps() const {
    Json array = Json::array();
    for (size_t index = 0; index < program.steps.size(); ++index)
      array.push_back(step(index));
    return array;
  }

  Json tensor(const Buffer &buffer, const std::string &name) const {
    return {{"name", name},
            {"origin", originIndex(program, buffer.origin)},
            {"bytes", buffer.bytes},
            {"tiles", buffer.tiles},
            {"address", buffer.address},
            {"firstStep", buffer.firstStep},
            {"lastStep", buffer.lastStep}};
  }

  Json buffers() const {
    std::vector<std::string> names = distinctNames(program);
    return arrayOf(placedBuffers(program), [&](const Buffer *buffer) {
      return tensor(*buffer, names[buffer - program.buffers.data()]);
    });
  }

  const Executable &executable;
  const ReportOptions &options;
  const Target &target;
  const Program &program;
  ProgramCost cost;
  Activity activity;
  Shape liveBytes;
};

} // namespace

std::string renderReport(const Executable &linked, const ReportOptions &options) {
  Json data = ReportData(linked, options).all();
  data["otherEntries"] = Json::array();
  for (const std::string &entry : entriesOf(linked))
    if (ReportOptions other = options; entry != linked.programs[options.program].entry) {
      other.program = dearestProgram(linked, entry);
      if (other.doesNotFit)
        other.doesNotFit->peakStep = -1;
      data["otherEntries"].push_back(ReportData(linked, other).all());
    }
  return reportPage.with(data.dump(-1, ' ', false, Json::error_handler_t::replace));
}

} // namespace tilec
