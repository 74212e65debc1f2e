#include "Interpreter.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace tilec::test {
namespace {

class Interpreter {
public:
  explicit Interpreter(const Executable &executable) {
    for (int32_t index = 0; index < std::ssize(executable.residents); ++index)
      load(executable.residents[index], index);
  }

  /// Only the residents survive from one run to the next.
  void run(const Program &next) {
    program = &next;
    std::erase_if(memory, [&](const auto &entry) { return !kept.contains(entry.first); });
    runFrom(0);
  }

  /// Runs to the end of the program or of the repeat.
  void runFrom(size_t step) {
    for (; step < program->steps.size(); ++step) {
      if (std::holds_alternative<EndStep>(program->steps[step]))
        break;
      if (const auto *repeat = std::get_if<RepeatStep>(&program->steps[step])) {
        int64_t count = repeat->count + advanced(repeat->advance, iteration);
        for (iteration.push_back(0); iteration.back() < count; ++iteration.back())
          runFrom(step + 1);
        iteration.pop_back();
        step = endOf(step);
      } else {
        std::visit([&](const auto &kind) { run(kind); }, program->steps[step]);
      }
    }
  }

  size_t endOf(size_t step) const {
    for (int open = 1; open > 0;) {
      const Step &next = program->steps[++step];
      open += std::holds_alternative<RepeatStep>(next) - std::holds_alternative<EndStep>(next);
    }
    return step;
  }

  std::vector<int> outputs;

private:
  using Place = int64_t;
  using Stores = std::vector<std::pair<Place, int>>;

  Place place(int32_t tile, int32_t buffer, int64_t address, const Shape &advance = {}) const {
    for (size_t loop = 0; loop < advance.size(); ++loop)
      address += advance[loop] * iteration.at(loop);
    if (buffer >= 0 && (address < 0 || address >= program->buffers[buffer].bytes))
      fail("offset {} is outside buffer {}", address, buffer);
    int32_t resident = buffer < 0 ? -1 : program->buffers[buffer].resident;
    return placeIn(tile, resident < 0 ? buffer + 1 : firstResident + resident, address);
  }

  /// Space 0 is a tile's linked addresses. The buffers follow, and then the residents.
  static constexpr int32_t firstResident = 1 << 12;
  static Place placeIn(int32_t tile, int32_t space, int64_t address) {
    return int64_t{tile} << 48 | int64_t{space} << 32 | address;
  }

  int read(Place from) const { return memory.contains(from) ? memory.at(from) : garbage; }
  void commit(const Stores &stores) {
    for (auto [to, value] : stores)
      memory[to] = value;
  }
  int nextByte() { return static_cast<int>((seed = seed * 1103515245 + 12345) >> 16 & 255); }

  void load(const Resident &resident, int32_t index) {
    for (size_t piece = 0; piece < resident.tiles.size(); ++piece)
      for (int64_t byte = 0; byte < resident.bytes; ++byte) {
        int value = nextByte();
        keep(placeIn(resident.tiles[piece], firstResident + index, byte), value);
        if (!resident.addresses.empty())
          keep(placeIn(resident.tiles[piece], 0, resident.addresses[piece] + byte), value);
      }
  }

  void keep(Place where, int value) {
    memory[where] = value;
    kept.insert(where);
  }

  void run(const Call &call, int32_t tile, int64_t time) {
    auto at = [&](const Operand &operand, int64_t row, int64_t byte) {
      int64_t offset = byte + (operand.strides.empty() ? 0 : row * operand.strides[0]) +
                       (operand.times.empty() ? 0 : time * operand.times[0]);
      return place(tile, operand.buffer, operand.address + offset, operand.advance);
    };
    const Operand &to = call.writes[0];
    int64_t rows = call.kernel == Kernel::ReduceParts ? 1 : call.rows;
    int64_t bytes = call.kernel == Kernel::Transpose ? call.width : call.bytes;
    Stores stores;
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t byte = 0; byte < bytes; ++byte) {
        int value = call.kernel == Kernel::Fill
                        ? static_cast<int>(call.pattern >> byte % 8 * 8 & 255)
                        : read(at(call.reads[0], row, byte));
        if (call.kernel == Kernel::ReduceParts) {
          int other = read(at(call.reads[0], 1, byte));
          value = value == garbage || other == garbage ? garbage : (value + other) % 256;
        }
        stores.emplace_back(
            call.kernel == Kernel::Transpose ? at(to, byte, row) : at(to, row, byte), value);
      }
    commit(stores);
  }

  void run(const ComputeStep &step) {
    for (const TileCall &call : step.calls)
      for (int32_t tile : call.tiles)
        for (int64_t time = 0; time < product(call.call.times); ++time)
          run(call.call, tile, time);
  }

  void run(const ExchangeStep &step) {
    std::unordered_set<Place> touched;
    Stores stores;
    for (const TransferGroup &group : step.groups)
      for (const Transfer &transfer : group.transfers)
        for (int64_t byte = 0; byte < transfer.bytes; ++byte) {
          Place from = place(transfer.sender, group.sourceBuffer, transfer.source + byte,
                             group.sourceAdvance);
          touched.insert(from);
          for (int32_t tile : group.receiversOf(transfer))
            stores.emplace_back(place(tile, group.destinationBuffer, transfer.destination + byte,
                                      group.destinationAdvance),
                                read(from));
        }
    for (auto [to, value] : stores)
      if (!touched.insert(to).second)
        fail("a phase writes a byte that it also reads or writes");
    commit(stores);
  }

  void run(const HostStep &step) {
    for (const HostGroup &group : step.groups)
      for (const HostRun &run : group.runs)
        for (int64_t byte = 0; byte < run.bytes; ++byte) {
          Place there = place(run.tile, group.buffer, run.address + byte);
          if (step.purpose == Purpose::Output)
            outputs.push_back(read(there));
          else
            memory[there] = nextByte();
        }
  }

  void run(const RepeatStep &) {}
  void run(const EndStep &) {}

  const Program *program = nullptr;
  std::unordered_set<Place> kept;
  std::unordered_map<Place, int> memory;
  Shape iteration;
  uint32_t seed = 1;
};

} // namespace

std::vector<int> interpret(const Executable &executable) {
  Interpreter interpreter(executable);
  bool hasState = std::ranges::any_of(executable.residents, &Resident::isState);
  for (int round = 0; round < (hasState ? 2 : 1); ++round)
    for (const Program &program : executable.programs)
      interpreter.run(program);
  return interpreter.outputs;
}

} // namespace tilec::test
