#include "Structure.h"

#include "Package_generated.h"
#include "TransferTable.h"
#include "tilec/Support/Text.h"

#include <cstring>

namespace tilec {
namespace {

template <typename Enum> Enum enumerator(uint8_t value, std::string_view what) {
  if (value >= enumNames(Enum{}).size())
    fail("there is no {} number {}", what, value);
  return static_cast<Enum>(value);
}

ScalarType typeOf(uint8_t value) { return enumerator<ScalarType>(value, "type"); }

class Decoder {
public:
  Decoder(size_t bytes, uint32_t version) : unread(bytes), version(version) {}

  Executable decode(const stored::Executable &in) {
    return {decode(*in.target()),   in.has_weights(),      tables(in.sections()),
            tables(in.residents()), tables(in.programs()), tables(in.state()),
            tables(in.spills())};
  }

private:
  Target decode(const stored::Target &in) {
    return {text(in.name()),
            in.chips(),
            in.tiles(),
            in.clock_hz(),
            in.memory_base(),
            in.region1_base(),
            in.memory_limit(),
            in.region0_element(),
            in.region1_element(),
            in.runtime_bytes(),
            in.base_code_bytes(),
            in.longest_transfer(),
            in.link_bytes_per_cycle(),
            in.host_bytes_per_second(),
            in.matrix_unit_scale(),
            in.exchange_scale(),
            in.host_latency_cycles(),
            in.link_latency_cycles()};
  }

  static Instruction decode(const stored::Instruction &in) {
    return {enumerator<Opcode>(in.opcode(), "scalar operation"),
            typeOf(in.type()),
            {in.arg0(), in.arg1(), in.arg2()},
            in.immediate()};
  }

  Operand decode(const stored::Operand &in) {
    return {.address = in.address(),
            .type = typeOf(in.type()),
            .strides = list(in.strides()),
            .times = list(in.times()),
            .advance = list(in.advance()),
            .positions = in.positions(),
            .positionStride = in.position_stride()};
  }

  Counter decode(const stored::Counter &in) { return {in.start(), list(in.advance())}; }

  TileCall decode(const stored::Call &in) {
    return {list(in.tiles()),
            {.kernel = enumerator<Kernel>(in.kernel(), "kernel"),
             .rows = in.rows(),
             .width = in.width(),
             .inner = in.inner(),
             .bytes = in.bytes(),
             .extents = list(in.extents()),
             .serialLoops = in.serial_loops(),
             .form = enumerator<NormForm>(in.form(), "form of norm"),
             .combine = enumerator<Combine>(in.combine(), "reduction"),
             .accumulate = in.accumulate(),
             .causal = in.causal(),
             .scale = in.scale(),
             .factor = in.factor(),
             .pattern = in.pattern(),
             .program = {structs(in.instructions()), list(in.results()), in.store_position()},
             .counters = tables(in.counters()),
             .times = list(in.times()),
             .reads = tables(in.reads()),
             .writes = tables(in.writes())},
            in.origin()};
  }

  static Transfer decode(const stored::Transfer &in) {
    return {in.sender(),
            in.source(),
            in.destination(),
            in.bytes(),
            static_cast<int32_t>(in.route() / 2),
            in.route() % 2 == 1};
  }

  TransferGroup decode(const stored::TransferGroup &in) {
    TransferGroup group = {.origin = in.origin(),
                           .reason = enumerator<Reason>(in.reason(), "reason"),
                           .sourceAdvance = list(in.source_advance()),
                           .destinationAdvance = list(in.destination_advance())};
    if (version > 1) {
      unpackTransfers(list(in.table()), group);
      return group;
    }
    group.transfers = structs(in.transfers());
    group.receiverStarts = list(in.receiver_starts());
    group.receiverTiles = list(in.receiver_tiles());
    return group;
  }

  HostBlock decode(const stored::HostBlock &in) {
    return {in.tensor_offset(), in.run_offset(), list(in.counts()), list(in.tensor_strides()),
            list(in.run_strides())};
  }

  HostRun decode(const stored::HostRun &in) {
    return {in.tile(), in.address(), in.bytes(), tables(in.blocks()), in.section_offset()};
  }

  HostGroup decode(const stored::HostGroup &in) {
    return {.origin = in.origin(),
            .subject = in.subject(),
            .type = typeOf(in.type()),
            .sectionAdvance = list(in.section_advance()),
            .runs = tables(in.runs())};
  }

  Step decode(const stored::Step &in) {
    switch (in.kind()) {
    case stored::StepKind::Compute:
      return ComputeStep{tables(in.calls())};
    case stored::StepKind::Exchange:
      return ExchangeStep{tables(in.transfer_groups())};
    case stored::StepKind::Host:
      return HostStep{enumerator<Purpose>(in.purpose(), "purpose"), tables(in.host_groups())};
    case stored::StepKind::Repeat:
      return RepeatStep{in.count(), list(in.advance())};
    case stored::StepKind::End:
      return EndStep{};
    }
    fail("there is no kind of step number {}", static_cast<int>(in.kind()));
  }

  Port decode(const stored::Port &in) {
    return {text(in.name()), typeOf(in.type()), list(in.shape()), list(in.dynamic_axes()),
            list(in.range())};
  }

  Buffer decode(const stored::Buffer &in) {
    return {text(in.name()), in.origin(),  in.bytes(),      in.tiles(),
            in.resident(),   in.address(), in.first_step(), in.last_step()};
  }

  GridAxis decode(const stored::GridAxis &in) {
    return {text(in.name()), in.extent(), in.parts(), in.block(), in.chunks()};
  }

  RejectedPlan decode(const stored::RejectedPlan &in) {
    return {text(in.grid()), text(in.reason()), in.cycles(), text(in.pin())};
  }

  OperationInfo decode(const stored::Operation &in) {
    return {text(in.name()),       text(in.kind()),      text(in.location()),
            text(in.shapes()),     text(in.precision()), tables(in.grid()),
            tables(in.rejected()), in.multiply_adds(),   in.estimated_cycles()};
  }

  Program decode(const stored::Program &in) {
    Program program{in.size(),          tables(in.inputs()),  tables(in.outputs()),
                    tables(in.steps()), tables(in.buffers()), tables(in.operations())};
    if (in.entry())
      program.entry = text(in.entry());
    if (loopTotal(program) != in.loop_total())
      fail("a program's loop counts and sizes do not have the sum that it records");
    return program;
  }

  Resident decode(const stored::Resident &in) {
    return {text(in.name()),  in.section(),       in.bytes(),           in.pinned(),
            list(in.tiles()), list(in.offsets()), list(in.addresses()), in.is_state()};
  }

  StateTensor decode(const stored::StateTensor &in) {
    return {decode(*in.port()), in.resident(), typeOf(in.type()), tables(in.runs()), in.spill()};
  }

  Spill decode(const stored::Spill &in) {
    return {text(in.name()), typeOf(in.type()), in.elements(), in.is_state(), in.section()};
  }

  Section decode(const stored::Section &in) { return {text(in.name()), in.bytes()}; }

  /// Tables that share their parts could make a small file decode to any size.
  void consume(size_t bytes) {
    if (bytes > unread)
      fail("parts of its structure overlap");
    unread -= bytes;
  }

  std::string text(const flatbuffers::String *in) {
    if (!in)
      return {};
    consume(in->size());
    return printable({in->c_str(), in->size()});
  }

  /// The verifier does not check that a vector's elements are aligned, so they are copied out.
  template <typename T> std::vector<T> list(const flatbuffers::Vector<T> *in) {
    if (!in || in->size() == 0)
      return {};
    consume(in->size() * sizeof(T));
    std::vector<T> values(in->size());
    std::memcpy(values.data(), in->Data(), values.size() * sizeof(T));
    return values;
  }

  template <typename T>
  auto structs(const flatbuffers::Vector<const T *> *in) -> std::vector<decltype(decode(T()))> {
    size_t count = in ? in->size() : 0;
    consume(count * sizeof(T));
    std::vector<decltype(decode(T()))> values(count);
    for (size_t index = 0; index < count; ++index) {
      T value;
      std::memcpy(&value, in->Data() + index * sizeof(T), sizeof(T));
      values[index] = decode(value);
    }
    return values;
  }

  template <typename T>
  auto tables(const flatbuffers::Vector<flatbuffers::Offset<T>> *in)
      -> std::vector<decltype(decode(*in->Get(0)))> {
    if (!in)
      return {};
    consume(in->size() * (sizeof(flatbuffers::uoffset_t) + sizeof(flatbuffers::soffset_t)));
    std::vector<decltype(decode(*in->Get(0)))> values;
    values.reserve(in->size());
    for (const T *table : *in)
      values.push_back(decode(*table));
    return values;
  }

  size_t unread;
  uint32_t version;
};

} // namespace

Executable decodeStructure(std::span<const std::byte> bytes, uint32_t version) {
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    fail("its structure is larger than a FlatBuffer can be");
  const auto *data = reinterpret_cast<const uint8_t *>(bytes.data());
  constexpr flatbuffers::uoffset_t depth = 16;
  flatbuffers::Verifier verifier(data, bytes.size(), depth, bytes.size() / 4);
  if (!stored::VerifyExecutableBuffer(verifier))
    fail("its structure is not a valid FlatBuffer");
  return Decoder(bytes.size(), version).decode(*stored::GetExecutable(data));
}

} // namespace tilec
