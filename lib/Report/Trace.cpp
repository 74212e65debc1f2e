#include "LiveBuffers.h"
#include "Steps.h"
#include "tilec/Package/Repeats.h"
#include "tilec/Report/Report.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <utility>

namespace tilec {
namespace {

using namespace report;
using Json = nlohmann::json;

/// Past this many steps, a repeat shows its first iteration, and one slice for all the others.
constexpr int64_t mostUnrolledSteps = 50'000;

enum class Track : uint8_t { Repeats = 1, Operations, Steps };

class Tracer {
public:
  Tracer(const Target &target, const Program &program)
      : target(target), program(program), cost(costOf(target, program)),
        liveBytes(liveBytesByStep(program)) {
    double executed = 0;
    for (size_t step = 0; step < program.steps.size(); ++step) {
      executed += static_cast<double>(cost.steps[step].iterations);
      arguments.push_back(describe(step));
    }
    unrolled = executed <= mostUnrolledSteps;
  }

  std::string run() {
    nameTracks();
    traceFrom(0);
    endOperation();
    count("Tiles", "busy", 0);
    count("Bytes a tile", "live", 0);
    return fmt::format("{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{}\n]}}\n", events);
  }

private:
  void emit(Json event) {
    event["pid"] = 1;
    events += events.empty() ? "" : ",\n";
    events += event.dump(-1, ' ', false, Json::error_handler_t::replace);
  }

  /// Whole nanoseconds are the viewer's resolution. Rounding both ends of a slice to them keeps
  /// neighbours from overlapping.
  double nanoseconds(int64_t cycles) const {
    return std::round(static_cast<double>(cycles) * 1e9 / static_cast<double>(target.clockHz));
  }

  /// From `start` until now.
  void slice(Track track, std::string_view name, int64_t start, Json args = Json::object()) {
    args["cycles"] = now - start;
    emit({{"ph", "X"},
          {"tid", track},
          {"name", name},
          {"ts", nanoseconds(start) / 1000},
          {"dur", (nanoseconds(now) - nanoseconds(start)) / 1000},
          {"args", std::move(args)}});
  }

  void count(std::string_view name, const char *series, int64_t value) {
    emit({{"ph", "C"},
          {"name", name},
          {"ts", nanoseconds(now) / 1000},
          {"args", {{series, value}}}});
  }

  void nameTracks() {
    emit(
        {{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", target.name + " (modelled)"}}}});
    for (auto [track, name] : {std::pair{Track::Repeats, "Repeats"},
                               {Track::Operations, "Operations"},
                               {Track::Steps, "Steps"}})
      emit({{"ph", "M"}, {"tid", track}, {"name", "thread_name"}, {"args", {{"name", name}}}});
  }

  Json describe(size_t step) const {
    const StepCost &stepCost = cost.steps[step];
    Json args = {{"step", step}, {"busy tiles", stepCost.busyTiles}, {"balance", stepCost.balance}};
    if (stepCost.bytes > 0)
      args["bytes"] = stepCost.bytes;
    if (const auto *phase = std::get_if<ExchangeStep>(&program.steps[step])) {
      for (const Provenance &entry : provenanceOf(*phase))
        args["moves"].push_back(fmt::format("{}: {}, {} bytes", originName(program, entry.origin),
                                            nameOf(entry.reason), entry.sentBytes));
    } else {
      for (const CostShare &share : stepCost.shares)
        args["work"].push_back(fmt::format("{}: {}, {} cycles", originName(program, share.origin),
                                           nameOf(share.kind), share.cycles));
    }
    return args;
  }

  /// Consecutive steps of one operation make one slice.
  void beginOperation(int32_t origin) {
    if (origin == operation)
      return;
    endOperation();
    operation = origin;
    operationStart = now;
  }

  void endOperation() {
    if (operation >= 0)
      slice(Track::Operations, originName(program, operation), operationStart);
    operation = -1;
  }

  void traceStep(size_t step) {
    const StepCost &stepCost = cost.steps[step];
    beginOperation(mainOrigin(stepCost));
    count("Tiles", "busy", stepCost.busyTiles);
    count("Bytes a tile", "live", liveBytes[step]);
    int64_t start = std::exchange(now, now + stepCost.cycles);
    slice(Track::Steps, kindOf(program.steps[step]), start, arguments[step]);
  }

  /// The index of the repeat's end, and its cycles in the present iteration of those around it.
  std::pair<size_t, int64_t> measureRepeat(size_t step) const {
    Nest nest = nestAround(program, ++step);
    int64_t cycles = 0;
    for (;; ++step) {
      if (const auto *repeat = std::get_if<RepeatStep>(&program.steps[step]))
        nest.push_back(repeat);
      else if (std::holds_alternative<EndStep>(program.steps[step]))
        nest.pop_back();
      else
        cycles += cost.steps[step].cycles * executionsOf(nest, iterations);
      if (nest.size() == iterations.size())
        return {step, cycles};
    }
  }

  /// Returns the index of the repeat's end.
  size_t traceRepeat(size_t step, int64_t count) {
    auto [end, cycles] = measureRepeat(step);
    int64_t repeatEnd = now + cycles, shown = unrolled ? count : std::min<int64_t>(count, 1);
    for (iterations.push_back(0); iterations.back() < shown; ++iterations.back()) {
      int64_t start = now;
      traceFrom(step + 1);
      slice(Track::Repeats, fmt::format("iteration {} of {}", iterations.back() + 1, count), start);
    }
    iterations.pop_back();
    if (shown < count) {
      endOperation();
      int64_t start = std::exchange(now, repeatEnd);
      slice(Track::Steps, fmt::format("{} more iterations", count - shown), start);
    }
    return end;
  }

  /// Stops at the end of the enclosing repeat or of the program.
  void traceFrom(size_t step) {
    for (; step < program.steps.size(); ++step) {
      if (std::holds_alternative<EndStep>(program.steps[step]))
        break;
      if (const auto *repeat = std::get_if<RepeatStep>(&program.steps[step]))
        step = traceRepeat(step, countAt(*repeat, iterations));
      else
        traceStep(step);
    }
  }

  const Target &target;
  const Program &program;
  ProgramCost cost;
  Shape liveBytes;
  /// For each step.
  std::vector<Json> arguments;
  bool unrolled = true;

  std::string events;
  /// Of each open repeat.
  Shape iterations;
  int64_t now = 0, operationStart = 0;
  int32_t operation = -1;
};

} // namespace

std::string renderTrace(const Executable &linked, size_t program) {
  return Tracer(linked.target, programAt(linked, program)).run();
}

} // namespace tilec
