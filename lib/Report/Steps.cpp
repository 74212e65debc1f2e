#include "Steps.h"

#include "tilec/Support/Text.h"

#include <algorithm>
#include <map>

namespace tilec::report {

const Program &programAt(const Executable &executable, size_t index) {
  if (index >= executable.programs.size())
    fail("there is no program {}: the package has {}", index,
         countOf(std::ssize(executable.programs), "program"));
  return executable.programs[index];
}

std::string_view kindOf(const Step &step) {
  if (const auto *host = std::get_if<HostStep>(&step))
    return nameOf(host->purpose);
  constexpr std::array<std::string_view, std::variant_size_v<Step>> names = {
      "compute", "exchange", "host", "repeat", "end"};
  return names[step.index()];
}

size_t originIndex(const Program &program, int32_t origin) {
  return origin < 0 ? program.operations.size()
                    : std::min<size_t>(origin, program.operations.size());
}

std::string_view originName(const Program &program, int32_t origin) {
  size_t index = originIndex(program, origin);
  if (index == program.operations.size())
    return "(no operation)";
  return program.operations[index].name;
}

int32_t mainOrigin(const StepCost &cost) {
  std::map<int32_t, int64_t> cycles;
  for (const CostShare &share : cost.shares)
    cycles[share.origin] += share.cycles;
  auto most = std::ranges::max_element(cycles, {}, [](const auto &entry) { return entry.second; });
  return most == cycles.end() ? -1 : most->first;
}

std::vector<Provenance> provenanceOf(const ExchangeStep &phase) {
  std::map<std::pair<int32_t, Reason>, Provenance> merged;
  for (const TransferGroup &group : phase.groups) {
    Provenance &entry = merged[{group.origin, group.reason}];
    entry.origin = group.origin;
    entry.reason = group.reason;
    entry.transfers += std::ssize(group.transfers);
    for (const Transfer &transfer : group.transfers) {
      entry.sentBytes += transfer.bytes;
      entry.receivedBytes += transfer.bytes * std::ssize(group.receiversOf(transfer));
    }
  }
  std::vector<Provenance> entries;
  entries.reserve(merged.size());
  for (const auto &[key, entry] : merged)
    entries.push_back(entry);
  std::ranges::stable_sort(entries, std::greater(), &Provenance::receivedBytes);
  return entries;
}

std::string gridText(std::span<const GridAxis> grid) {
  std::string text;
  for (const GridAxis &axis : grid) {
    if (axis.parts == 1 && axis.chunks == 1)
      continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : " × ", axis.name, axis.parts);
    if (axis.chunks != 1)
      text += fmt::format(" ({} chunks)", axis.chunks);
  }
  return text.empty() && !grid.empty() ? "one tile" : text;
}

} // namespace tilec::report
