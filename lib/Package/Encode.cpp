#include "Structure.h"

#include "Package_generated.h"
#include "TransferTable.h"
#include "tilec/Package/Walk.h"
#include "tilec/Support/Text.h"

#include <algorithm>

namespace tilec {
namespace {

template <typename T> using Offset = flatbuffers::Offset<T>;

template <typename Enum> uint8_t code(Enum value) { return static_cast<uint8_t>(value); }

void requireLinked(int32_t buffer) {
  if (buffer >= 0)
    fail("a program must be linked before it is written");
}

/// A table's parts are made in statements of their own: the order in which arguments are evaluated
/// differs between compilers, and the bytes must not.
class Encoder {
public:
  std::span<const std::byte> finish(const Executable &executable) {
    chips = executable.target.chips;
    auto target = encode(executable.target);
    auto sections = tables(executable.sections);
    auto residents = tables(executable.residents);
    auto programs = tables(executable.programs);
    auto state = tables(executable.state);
    auto spills = tables(executable.spills);
    out.Finish(stored::CreateExecutable(out, target, executable.hasWeights, sections, residents,
                                        programs, state, spills));
    return std::as_bytes(std::span(out.GetBufferPointer(), out.GetSize()));
  }

private:
  Offset<stored::Target> encode(const Target &t) {
    return stored::CreateTarget(out, text(t.name), t.chips, t.tiles, t.clockHz, t.memoryBase,
                                t.region1Base, t.memoryLimit, t.region0Element, t.region1Element,
                                t.runtimeBytes, t.baseCodeBytes, t.longestTransfer,
                                t.linkBytesPerCycle, t.hostBytesPerSecond, t.matrixUnitScale,
                                t.exchangeScale, t.hostLatencyCycles, t.linkLatencyCycles);
  }

  Offset<stored::Operand> encode(const Operand &operand) {
    requireLinked(operand.buffer);
    auto [strides, times, advance] = lists(operand.strides, operand.times, operand.advance);
    return stored::CreateOperand(out, operand.address, code(operand.type), strides, times, advance,
                                 operand.positions, operand.positionStride);
  }

  Offset<stored::Counter> encode(const Counter &counter) {
    return stored::CreateCounter(out, counter.start, list(counter.advance));
  }

  Offset<stored::Call> encode(const TileCall &tileCall) {
    const Call &call = tileCall.call;
    auto [tiles, results] = lists(tileCall.tiles, call.program.results);
    auto [extents, times] = lists(call.extents, call.times);
    auto instructions = structs(call.program.instructions, [](const Instruction &one) {
      return stored::Instruction(code(one.opcode), code(one.type), one.args[0], one.args[1],
                                 one.args[2], one.immediate);
    });
    auto counters = tables(call.counters);
    auto reads = tables(call.reads);
    auto writes = tables(call.writes);
    return stored::CreateCall(out, tiles, tileCall.origin, code(call.kernel), call.rows, call.width,
                              call.inner, call.bytes, extents, call.serialLoops, code(call.form),
                              code(call.combine), call.accumulate, call.causal, call.scale,
                              call.factor, call.pattern, instructions, results,
                              call.program.storePosition, counters, times, reads, writes);
  }

  Offset<stored::TransferGroup> encode(const TransferGroup &group) {
    requireLinked(std::max(group.sourceBuffer, group.destinationBuffer));
    auto [source, destination] = lists(group.sourceAdvance, group.destinationAdvance);
    if (std::ranges::any_of(group.transfers, [](const Transfer &one) { return one.start < 0; }))
      fail("a phase must have a timetable before it is written");
    return stored::CreateTransferGroup(out, group.origin, code(group.reason), source, destination,
                                       {}, {}, {}, list(packTransfers(group, chips)));
  }

  Offset<stored::HostBlock> encode(const HostBlock &block) {
    auto [counts, tensor, run] = lists(block.counts, block.tensorStrides, block.runStrides);
    return stored::CreateHostBlock(out, block.tensorOffset, block.runOffset, counts, tensor, run);
  }

  Offset<stored::HostRun> encode(const HostRun &run) {
    return stored::CreateHostRun(out, run.tile, run.address, run.bytes, tables(run.blocks),
                                 run.sectionOffset);
  }

  Offset<stored::HostGroup> encode(const HostGroup &group) {
    requireLinked(group.buffer);
    auto advance = list(group.sectionAdvance);
    return stored::CreateHostGroup(out, group.origin, group.subject, code(group.type), advance,
                                   tables(group.runs));
  }

  Offset<stored::Step> encode(const Step &step) {
    using enum stored::StepKind;
    if (const auto *compute = std::get_if<ComputeStep>(&step))
      return stored::CreateStep(out, Compute, tables(compute->calls));
    if (const auto *exchange = std::get_if<ExchangeStep>(&step))
      return stored::CreateStep(out, Exchange, {}, tables(exchange->groups));
    if (const auto *host = std::get_if<HostStep>(&step))
      return stored::CreateStep(out, Host, {}, {}, code(host->purpose), tables(host->groups));
    if (const auto *repeat = std::get_if<RepeatStep>(&step))
      return stored::CreateStep(out, Repeat, {}, {}, 0, {}, repeat->count, list(repeat->advance));
    return stored::CreateStep(out, End);
  }

  Offset<stored::Port> encode(const Port &port) {
    auto [shape, dynamicAxes, range] = lists(port.shape, port.dynamicAxes, port.range);
    return stored::CreatePort(out, text(port.name), code(port.type), shape, dynamicAxes, range);
  }

  Offset<stored::Buffer> encode(const Buffer &buffer) {
    return stored::CreateBuffer(out, text(buffer.name), buffer.origin, buffer.bytes, buffer.tiles,
                                buffer.resident, buffer.address, buffer.firstStep, buffer.lastStep);
  }

  Offset<stored::GridAxis> encode(const GridAxis &axis) {
    return stored::CreateGridAxis(out, text(axis.name), axis.extent, axis.parts, axis.block,
                                  axis.chunks);
  }

  Offset<stored::RejectedPlan> encode(const RejectedPlan &plan) {
    auto [grid, reason, pin] = std::array{text(plan.grid), text(plan.reason), text(plan.pin)};
    return stored::CreateRejectedPlan(out, grid, reason, plan.cycles, pin);
  }

  Offset<stored::Operation> encode(const OperationInfo &op) {
    auto [name, kind, location, shapes, precision] = std::array{
        text(op.name), text(op.kind), text(op.location), text(op.shapes), text(op.precision)};
    auto grid = tables(op.grid);
    return stored::CreateOperation(out, name, kind, location, shapes, precision, grid,
                                   tables(op.rejected), op.multiplyAdds, op.estimatedCycles);
  }

  Offset<stored::Program> encode(const Program &program) {
    auto inputs = tables(program.inputs);
    auto outputs = tables(program.outputs);
    auto steps = tables(program.steps);
    auto buffers = tables(program.buffers);
    auto entry = text(program.entry);
    return stored::CreateProgram(out, program.size, inputs, outputs, steps, buffers,
                                 tables(program.operations), loopTotal(program), entry);
  }

  Offset<stored::Resident> encode(const Resident &resident) {
    auto tiles = list(resident.tiles);
    auto [offsets, addresses] = lists(resident.offsets, resident.addresses);
    return stored::CreateResident(out, text(resident.name), resident.section, resident.bytes,
                                  resident.pinned, tiles, offsets, addresses, resident.isState);
  }

  Offset<stored::StateTensor> encode(const StateTensor &tensor) {
    auto port = encode(tensor.port);
    return stored::CreateStateTensor(out, port, tensor.resident, code(tensor.type),
                                     tables(tensor.runs), tensor.spill);
  }

  Offset<stored::Spill> encode(const Spill &spill) {
    return stored::CreateSpill(out, text(spill.name), code(spill.type), spill.elements,
                               spill.isState, spill.section);
  }

  Offset<stored::Section> encode(const Section &section) {
    return stored::CreateSection(out, text(section.name), section.bytes);
  }

  /// FlatBuffers has 32-bit offsets, and asserts if they overflow.
  void reserve(size_t bytes) const {
    constexpr size_t limit = FLATBUFFERS_MAX_BUFFER_SIZE - (1 << 20);
    if (out.GetSize() + bytes > limit)
      fail("the package's programs take more than the limit of {}\n  note: give --dynamic fewer "
           "sizes",
           humanBytes(limit));
  }

  Offset<flatbuffers::String> text(const std::string &value) {
    reserve(value.size());
    return value.empty() ? 0 : out.CreateString(value);
  }

  template <typename T> Offset<flatbuffers::Vector<T>> list(const std::vector<T> &values) {
    reserve(values.size() * sizeof(T));
    return values.empty() ? 0 : out.CreateVector(values);
  }

  template <typename T, typename... Rest>
  std::array<Offset<flatbuffers::Vector<T>>, 1 + sizeof...(Rest)> lists(const std::vector<T> &first,
                                                                        const Rest &...rest) {
    return {list(first), list(rest)...};
  }

  template <typename T, typename Convert, typename Stored = std::invoke_result_t<Convert, T>>
  Offset<flatbuffers::Vector<const Stored *>> structs(const std::vector<T> &values,
                                                      const Convert &convert) {
    if (values.empty())
      return 0;
    reserve(values.size() * sizeof(Stored));
    // FlatBuffers 2.0 misaligns an uninitialised vector of structs whose size is no power of two.
    std::vector<Stored> converted(values.size());
    std::ranges::transform(values, converted.begin(), convert);
    return out.CreateVectorOfStructs(converted);
  }

  template <typename T>
  auto tables(const std::vector<T> &values)
      -> Offset<flatbuffers::Vector<decltype(encode(values[0]))>> {
    std::vector<decltype(encode(values[0]))> offsets;
    offsets.reserve(values.size());
    for (const T &value : values)
      offsets.push_back(encode(value));
    return list(offsets);
  }

  flatbuffers::FlatBufferBuilder out;
  int64_t chips = 1;
};

} // namespace

uint64_t loopTotal(const Program &program) {
  uint64_t total = 0;
  auto add = [&](const Shape &counts) {
    for (int64_t count : counts)
      total += count;
  };
  for (const Step &step : program.steps) {
    if (const auto *repeat = std::get_if<RepeatStep>(&step)) {
      total += repeat->count;
      add(repeat->advance);
    }
    if (const auto *compute = std::get_if<ComputeStep>(&step))
      for (const auto &[tiles, call, origin] : compute->calls) {
        add({call.rows, call.width});
        add(call.times);
        add(call.extents);
      }
  }
  for (const Port &port : program.outputs)
    add(port.shape);
  return total;
}

void encodeStructure(const Executable &executable,
                     const std::function<void(std::span<const std::byte>)> &consume) {
  consume(Encoder().finish(executable));
}

} // namespace tilec
