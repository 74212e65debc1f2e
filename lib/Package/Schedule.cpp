#include "tilec/Package/Schedule.h"

#include "tilec/Package/Walk.h"
#include "tilec/Target/Workload.h"

#include <fmt/format.h>

#include <algorithm>

namespace tilec {
namespace {

/// The name that the cycle formulas have for a type in memory.
std::string_view storedName(ScalarType type) {
  return isF8(type) ? "f8" : type == ScalarType::I1 ? "i8" : nameOf(type);
}

std::string opsText(const ScalarProgram &program) {
  std::vector<std::string> ops;
  for (const PricedOp &op : pricedOps(program))
    ops.push_back(fmt::format(R"(["{}","{}"])", nameOf(op.kind), nameOf(op.type)));
  return fmt::format(R"("ops":[{}])", fmt::join(ops, ","));
}

std::string streamsText(const Call &call) {
  std::vector<std::string_view> names;
  for (ScalarType type : streamsOf(call))
    names.push_back(storedName(type));
  return fmt::format(R"("streams":["{}"])", fmt::join(names, R"(",")"));
}

/// The arguments of the kernel's cycle formula.
std::string shapeText(const Call &call) {
  std::string matrix = fmt::format(R"("rows":{},"width":{})", call.rows, call.width);
  auto typed = [&](std::string_view type) {
    return fmt::format(R"("type":"{}",{})", type, matrix);
  };
  switch (call.kernel) {
  case Kernel::Gemm:
    return fmt::format(R"("mode":"{}","rows":{},"inner":{},"cols":{})", nameOf(modeOf(call)),
                       call.rows, call.inner, call.width);
  case Kernel::Map:
    return fmt::format("{},{},{}", matrix, streamsText(call), opsText(call.program));
  case Kernel::Loop: {
    auto [parallel, serial, accesses] = workloadOf(call);
    return fmt::format(R"("parallel":{},"serial":{},"accesses":{},{})", parallel, serial, accesses,
                       opsText(call.program));
  }
  case Kernel::Gelu:
  case Kernel::CastPanel:
    return matrix;
  case Kernel::Softmax:
  case Kernel::Transpose:
    return typed(storedName(call.reads[0].type));
  case Kernel::Norm:
    return fmt::format(R"("form":"{}",{})", nameOf(call.form), typed(nameOf(call.reads[0].type)));
  case Kernel::ReduceParts:
    return fmt::format(R"("parts":{},"bytes":{})", call.rows, call.bytes);
  case Kernel::ReduceRows:
    return fmt::format(R"("combine":"{}",{})", nameOf(call.combine),
                       typed(nameOf(pricedType(call.reads[0].type))));
  case Kernel::Cast:
    return fmt::format(R"("bytes":{})", castBytes(call));
  case Kernel::CopyStrided:
    return fmt::format(R"("rows":{},"bytes":{},"word":{})", call.rows, call.bytes, copyWord(call));
  case Kernel::Gather:
    return fmt::format(R"("rows":{},"bytes":{})", call.rows, call.bytes);
  default:
    return fmt::format(R"("bytes":{})", call.bytes);
  }
}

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
        fmt::join(tiles, ","), nameOf(call.kernel), shapeText(call), product(call.times),
        operandsText(call, Access::Read), operandsText(call, Access::Write)));
  line.close();
}

void print(const ExchangeStep &step, OutputFile &out) {
  ListLine line(out, R"({"step":"exchange","transfers":[)");
  std::string text;
  for (const TransferGroup &group : step.groups)
    for (const Transfer &transfer : group.transfers) {
      text = fmt::format(R"({{"from":[{},{}],"bytes":{},"to":[)", transfer.sender, transfer.source,
                         transfer.bytes);
      std::string address = fmt::format(",{}],", transfer.destination);
      for (int32_t tile : group.receiversOf(transfer))
        text.append(1, '[').append(fmt::format_int(tile).c_str()).append(address);
      text.pop_back();
      line.add(text += transfer.paired ? R"(],"paired":true})" : R"(],"paired":false})");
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

void print(const RepeatStep &step, OutputFile &out) {
  out.write(fmt::format("{{\"step\":\"repeat\",\"count\":{}}}\n", step.count));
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
  for (const Step &step : program.steps)
    std::visit([&](const auto &kind) { print(kind, out); }, step);
}

} // namespace tilec
