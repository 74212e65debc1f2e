#include "Summary.h"

#include "tilec/Package/Cost.h"
#include "tilec/Package/Package.h"
#include "tilec/Package/Spills.h"
#include "tilec/Support/Text.h"

#include <algorithm>
#include <numeric>

namespace tilec {
namespace {

std::string line(std::string_view label, const std::string &value) {
  return fmt::format("{:<10}{}\n", label, value);
}

double percent(double part, int64_t whole) { return whole ? 100 * part / double(whole) : 0; }

std::string describeMachine(const Executable &executable) {
  const Target &target = executable.target;
  std::string text =
      line("target", fmt::format("{}: {} of {}, {} bytes each, at {:g} GHz", target.name,
                                 countOf(target.chips, "chip"), countOf(target.tiles, "tile"),
                                 withCommas(target.memoryLimit - target.memoryBase),
                                 double(target.clockHz) / 1e9));
  Shape resident = residentBytesByTile(executable);
  return text +
         line("weights", fmt::format("{} resident, at most {} bytes a tile{}",
                                     humanBytes(std::reduce(resident.begin(), resident.end())),
                                     withCommas(std::ranges::max(resident)),
                                     executable.hasWeights ? "" : "; their data is left out"));
}

std::string describeState(const Executable &executable) {
  if (executable.state.empty())
    return "";
  Shape held = stateBytesByTile(executable);
  std::string text = line(
      "state",
      fmt::format("{} in {}, at most {} bytes a tile",
                  humanBytes(std::reduce(held.begin(), held.end(), spilledStateBytes(executable))),
                  countOf(std::ssize(executable.state), "tensor"),
                  withCommas(std::ranges::max(held))));
  for (const StateTensor &tensor : executable.state)
    text += line("", tensor.port.name + ": " + typeText(tensor.port.shape, tensor.port.type));
  return text;
}

std::string describePorts(std::string_view role, std::span<const Port> ports) {
  std::string text;
  for (size_t index = 0; index < ports.size(); ++index) {
    const Port &port = ports[index];
    std::string range =
        port.range.empty() ? "" : fmt::format(", from {} to {}", port.range[0], port.range[1]);
    text += line(fmt::format("{} {} ", role, index),
                 fmt::format("{}{}{}{}", port.name, port.name.empty() ? "" : ": ",
                             typeText(port.shape, port.type), range));
  }
  return text;
}

struct Entry {
  std::string_view name;
  int64_t cycles;
};

std::string ranking(std::string_view title, std::vector<Entry> entries, int64_t total,
                    size_t most) {
  std::erase_if(entries, [](const Entry &entry) { return entry.cycles == 0; });
  std::ranges::stable_sort(entries, std::greater(), &Entry::cycles);
  std::string text = entries.empty() ? "" : fmt::format("\n{}\n", title);
  for (const auto &[name, cycles] : std::span(entries).first(std::min(most, entries.size())))
    text += fmt::format("{:>15} {:5.1f}%  {}\n", withCommas(cycles), percent(double(cycles), total),
                        name);
  return text;
}

std::string describeCycles(const Program &program, const ProgramCost &cost) {
  std::vector<Entry> kinds, operations;
  kinds.reserve(costKindCount);
  for (size_t kind = 0; kind < costKindCount; ++kind)
    kinds.push_back({nameOf(static_cast<CostKind>(kind)), cost.byKind[kind]});
  operations.reserve(program.operations.size());
  for (size_t index = 0; index < program.operations.size(); ++index)
    operations.push_back({program.operations[index].name,
                          std::reduce(cost.byOrigin[index].begin(), cost.byOrigin[index].end())});
  return ranking("cycles by kind", kinds, cost.cycles, costKindCount) +
         ranking("the dearest operations", operations, cost.cycles, 10);
}

std::string describeProgram(const Target &target, const Program &program) {
  ProgramCost cost = costOf(target, program);
  ReservedBytes reserved = reservedBytes(target, program);
  std::string text = program.size ? line("size", std::to_string(program.size)) : "";
  text += describePorts("input", program.inputs) + describePorts("output", program.outputs);
  text += line("cycles", fmt::format("{} modelled ({}), and {} for inputs and outputs",
                                     withCommas(cost.cycles),
                                     humanSeconds(double(cost.cycles) / double(target.clockHz)),
                                     withCommas(cost.ioCycles)));
  text += line("products", fmt::format("{}; the matrix units are {:.1f}% used",
                                       countOf(cost.multiplyAdds, "multiply-add"),
                                       percent(cost.peakCycles, cost.cycles)));
  text +=
      line("stored", fmt::format("{}, with {} of {}", countOf(std::ssize(program.steps), "step"),
                                 countOf(cost.phases, "exchange phase"),
                                 countOf(cost.transfers, "transfer")));
  text +=
      line("moved", fmt::format("{} between tiles, and {} streamed from the host",
                                humanBytes(cost.exchangedBytes), humanBytes(cost.streamedBytes)));
  if (cost.spilledBytes > 0)
    text +=
        line("spilled", humanBytes(cost.spilledBytes) + " loaded from the host, or stored there");
  text += line("reserved", fmt::format("{} bytes a tile for code, and {} for exchange tables",
                                       withCommas(reserved.code), withCommas(reserved.tables)));
  return text + describeCycles(program, cost);
}

} // namespace

std::string summarise(const Executable &executable, std::span<const Program> programs) {
  std::string text = describeMachine(executable) + describeState(executable);
  bool hasEntries = entriesOf(executable).size() > 1;
  for (const Program &program : programs) {
    text += hasEntries || program.size ? "\n" : "";
    text += hasEntries ? line("entry", program.entry) : "";
    text += describeProgram(executable.target, program);
  }
  return text;
}

} // namespace tilec
