#include "Boundary.h"
#include "Usage.h"

#include "tilec/Package/Repeats.h"
#include "tilec/Schedule/Consolidate.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

using namespace tilec::schedule;
using Json = nlohmann::ordered_json;

namespace tilec {
namespace {

Json toJson(const Hazards &hazards) {
  return {{"read_after_write", hazards.readAfterWrite},
          {"write_after_read", hazards.writeAfterRead},
          {"write_after_write", hazards.writeAfterWrite}};
}

/// Each stretch of consecutive tiles, as [first, last].
Json tileStretches(std::vector<int32_t> tiles) {
  std::ranges::sort(tiles);
  std::vector<std::array<int32_t, 2>> stretches;
  for (int32_t tile : tiles) {
    if (stretches.empty() || tile > stretches.back()[1] + 1)
      stretches.push_back({tile, tile});
    stretches.back()[1] = tile;
  }
  return stretches;
}

Json describePhase(const Program &program, size_t step) {
  Json moves = Json::array();
  for (const TransferGroup &group : std::get<ExchangeStep>(program.steps[step]).groups)
    moves.push_back(
        {{"operation", group.origin < 0 ? Json() : Json(program.operations[group.origin].name)},
         {"reason", nameOf(group.reason)},
         {"source", program.buffers[group.sourceBuffer].name},
         {"destination", program.buffers[group.destinationBuffer].name},
         {"transfers", group.transfers.size()}});
  return {{"step", step}, {"moves", std::move(moves)}};
}

/// All about a copy but its tiles and offsets.
Json describeCopy(const Program &program, const Call &call) {
  const Operand *source = call.reads.empty() ? nullptr : &call.reads[0];
  const Operand &destination = call.writes[0];
  bool hasRows = call.kernel == Kernel::CopyStrided || call.kernel == Kernel::Transpose;
  int64_t rows = hasRows ? call.rows : 1;
  int64_t rowBytes =
      call.kernel == Kernel::Transpose ? call.width * sizeOf(destination.type) : call.bytes;

  Json pattern = {{"rows", rows}, {"row_bytes", rowBytes}, {"times", call.times}};
  if (hasRows) {
    pattern["source_pitch"] = call.reads[0].strides[0];
    pattern["destination_pitch"] = destination.strides[0];
  }
  return {{"kernel", nameOf(call.kernel)},
          {"source", source ? Json(program.buffers[source->buffer].name) : Json()},
          {"destination", program.buffers[destination.buffer].name},
          {"bytes", rows * rowBytes * product(call.times)},
          {"pattern", std::move(pattern)}};
}

std::string toText(const Json &json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// One entry for each group of copies whose descriptions are equal.
Json describeCopies(const Program &program, std::span<const TileCall *const> calls,
                    Boundary &boundary) {
  struct Group {
    Json description;
    int64_t calls = 0;
    std::vector<int32_t> tiles;
  };
  std::vector<Group> groups;
  std::map<std::string, size_t> indexOf;
  Boundary::Ties ties = boundary.ties();
  for (size_t call = 0; call < calls.size(); ++call) {
    Json copy = describeCopy(program, calls[call]->call);
    copy["first_hazards"] = toJson(boundary.hazardsWithFirst(call));
    copy["second_hazards"] = toJson(boundary.hazardsWithSecond(call));
    copy["can_hoist"] = !ties.toFirst[call];
    copy["can_sink"] = !ties.toSecond[call];
    auto [entry, isNew] = indexOf.try_emplace(toText(copy), groups.size());
    if (isNew)
      groups.push_back({std::move(copy)});
    Group &group = groups[entry->second];
    ++group.calls;
    std::ranges::copy(calls[call]->tiles, std::back_inserter(group.tiles));
  }

  Json copies = Json::array();
  for (Group &group : groups) {
    group.description["calls"] = group.calls;
    group.description["tiles"] = tileStretches(std::move(group.tiles));
    copies.push_back(std::move(group.description));
  }
  return copies;
}

/// Nothing, unless only local copies lie between the two steps.
std::optional<std::vector<const TileCall *>> copiesBetween(const Program &program, size_t first,
                                                           size_t second) {
  std::vector<const TileCall *> copies;
  for (size_t step = first + 1; step < second; ++step) {
    const auto *compute = std::get_if<ComputeStep>(&program.steps[step]);
    if (!compute)
      return std::nullopt;
    for (const TileCall &call : compute->calls) {
      if (!isLocalCopy(call.call))
        return std::nullopt;
      copies.push_back(&call);
    }
  }
  return copies;
}

Json describeBoundary(const Program &program, size_t first, std::span<const TileCall *const> copies,
                      size_t second, const Shape &counts) {
  Boundary boundary(std::get<ExchangeStep>(program.steps[first]), copies,
                    std::get<ExchangeStep>(program.steps[second]), counts);
  return {{"first", describePhase(program, first)},
          {"second", describePhase(program, second)},
          {"iterations", executionsOf(nestAround(program, second), {})},
          {"phase_hazards", toJson(boundary.hazardsBetweenPhases())},
          {"can_merge", boundary.tiesIfMergeable().has_value()},
          {"copies", describeCopies(program, copies, boundary)}};
}

} // namespace

std::string audit(const Program &program) {
  Usage usage(program);
  std::string lines;
  std::optional<size_t> previous;
  for (int32_t step = 0; step < std::ssize(program.steps); ++step) {
    if (!std::holds_alternative<ExchangeStep>(program.steps[step]))
      continue;
    if (previous)
      if (auto copies = copiesBetween(program, *previous, step))
        lines +=
            toText(describeBoundary(program, *previous, *copies, step, usage.countsAround(step))) +
            '\n';
    previous = step;
  }
  return lines;
}

} // namespace tilec
