#include "tilec/Package/Schedule.h"

#include "tilec/Package/Walk.h"
#include "tilec/Target/KernelDefinition.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tilec {
namespace {

std::string operandsText(const Call &call, Access access) {
  std::string text;
  for (size_t index = 0; index < operandsOf(call, access).size(); ++index) {
    ByteRange extent = extentOf(call, access, index);
    text += fmt::format("{}[{},{}]", index ? "," : "", extent.begin, extent.size());
  }
  return text;
}

/// A line that ends in a list, written out as it grows: a phase can take hundreds of megabytes.
class ListLine {
public:
  ListLine(OutputFile &out, std::string_view opening) : out(out) { out.write(opening); }

  void add(std::string_view item) {
    out.write(separator);
    out.write(item);
    separator = ",";
  }
  void addRun(int32_t tile, int64_t address, int64_t bytes) {
    add(fmt::format("[{},{},{}]", tile, address, bytes));
  }
  void close() { out.write("]}\n"); }

private:
  OutputFile &out;
  std::string_view separator;
};

void print(const ComputeStep &step, OutputFile &out) {
  ListLine line(out, R"({"step":"compute","calls":[)");
  for (const auto &[tiles, call, origin] : step.calls)
    line.add(fmt::format(
        R"({{"tiles":[{}],"kernel":"{}","shape":{{{}}},"times":{},"reads":[{}],"writes":[{}]}})",
        fmt::join(tiles, ","), nameOf(call.kernel),
        definitionOf(call.kernel).formulaArguments(call), product(call.times),
        operandsText(call, Access::Read), operandsText(call, Access::Write)));
  line.close();
}

/// Nothing, unless the group's addresses move. `depth` repeats lie around it.
std::string advanceText(const TransferGroup &group, size_t depth) {
  Shape source = group.sourceAdvance, destination = group.destinationAdvance;
  source.resize(depth);
  destination.resize(depth);
  if (source == Shape(depth) && destination == source)
    return "";
  return fmt::format(R"(,"advance":[[{}],[{}]])", fmt::join(source, ","),
                     fmt::join(destination, ","));
}

void print(const ExchangeStep &step, size_t depth, OutputFile &out) {
  ListLine line(out, R"({"step":"exchange","transfers":[)");
  std::string text;
  for (const TransferGroup &group : step.groups) {
    std::string advance = advanceText(group, depth);
    for (const Transfer &transfer : group.transfers) {
      text = fmt::format(R"({{"from":[{},{}],"bytes":{},"to":[)", transfer.sender, transfer.source,
                         transfer.bytes);
      std::string address = fmt::format(",{}],", transfer.destination);
      for (int32_t tile : group.receiversOf(transfer))
        text.append(1, '[').append(fmt::format_int(tile).c_str()).append(address);
      text.pop_back();
      text += transfer.paired ? R"(],"paired":true)" : R"(],"paired":false)";
      if (transfer.start >= 0)
        text.append(R"(,"start":)").append(fmt::format_int(transfer.start).c_str());
      line.add(text.append(advance) += '}');
    }
  }
  line.close();
}

void print(const HostStep &step, OutputFile &out) {
  ListLine line(out,
                fmt::format(R"({{"step":"host","purpose":"{}","runs":[)", nameOf(step.purpose)));
  for (const HostGroup &group : step.groups)
    for (const HostRun &run : group.runs)
      line.addRun(run.tile, run.address, run.bytes);
  line.close();
}

void print(const RepeatStep &step, size_t depth, OutputFile &out) {
  Shape advance = step.advance;
  advance.resize(depth);
  out.write(fmt::format(R"({{"step":"repeat","count":{})", step.count));
  if (advance != Shape(depth))
    out.write(fmt::format(R"(,"advance":[{}])", fmt::join(advance, ",")));
  out.write("}\n");
}

void print(const EndStep &, OutputFile &out) { out.write("{\"step\":\"end\"}\n"); }

void printResidents(const Executable &executable, bool isState, OutputFile &out) {
  ListLine line(out, fmt::format(R"({{"step":"{}","runs":[)", isState ? "state" : "resident"));
  for (const Resident &resident : executable.residents)
    if (resident.isState == isState && resident.bytes > 0)
      for (size_t piece = 0; piece < resident.tiles.size(); ++piece)
        line.addRun(resident.tiles[piece], resident.addresses[piece], resident.bytes);
  line.close();
}

} // namespace

void printSchedule(const Executable &executable, const Program &program, OutputFile &out) {
  out.write(fmt::format("{{\"step\":\"target\",\"chips\":{},\"tiles\":{}}}\n",
                        executable.target.chips, executable.target.tiles));
  printResidents(executable, /*isState=*/false, out);
  if (std::ranges::any_of(executable.residents, &Resident::isState))
    printResidents(executable, /*isState=*/true, out);
  std::vector<Shape> repeats = enclosingRepeats(program);
  for (size_t index = 0; index < program.steps.size(); ++index)
    std::visit(
        Overloaded{[&](const ExchangeStep &step) { print(step, repeats[index].size(), out); },
                   [&](const RepeatStep &step) { print(step, repeats[index].size(), out); },
                   [&](const auto &step) { print(step, out); }},
        program.steps[index]);
}

} // namespace tilec
