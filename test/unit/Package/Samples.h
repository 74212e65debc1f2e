#ifndef TILEC_TEST_PACKAGE_SAMPLES_H
#define TILEC_TEST_PACKAGE_SAMPLES_H

#include "../Support/Expectations.h"
#include "../Target/RandomCalls.h"
#include "tilec/Package/Package.h"
#include "tilec/Package/Walk.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Numbers.h"
#include "tilec/Timetable/Solver.h"

#include <algorithm>
#include <cstring>

namespace tilec::test {

inline void addTransfer(TransferGroup &group, Transfer transfer, std::vector<int32_t> receivers) {
  transfer.receivers = static_cast<int32_t>(group.receiverStarts.size() - 1);
  group.transfers.push_back(transfer);
  group.receiverTiles.insert(group.receiverTiles.end(), receivers.begin(), receivers.end());
  group.receiverStarts.push_back(static_cast<int32_t>(group.receiverTiles.size()));
}

/// Gives each phase of a linked executable a new timetable. Transfers that would clash with
/// themselves are cut short.
inline void timetableAll(Executable &executable) {
  for (Program &program : executable.programs) {
    std::vector<Shape> repeats = enclosingRepeats(program);
    for (size_t index = 0; index < repeats.size(); ++index)
      if (auto *phase = std::get_if<ExchangeStep>(&program.steps[index])) {
        timetable::Problem problem = {executable.target, phase->groups, repeats[index]};
        for (auto [group, at, safeBytes] : timetable::findSelfClashes(problem))
          phase->groups[group].transfers[at].bytes = safeBytes;
        timetable::Solver().solve(problem).assignTo(phase->groups);
      }
  }
}

/// Three layers of x = x·W + b on two chips of two tiles. x is 8 × 16 and lives on tile 0, the
/// matrices are resident on tile 1, the biases are streamed, and tile 2 computes.
struct Layers {
  static constexpr int64_t count = 3, rows = 8, width = 16;
  static constexpr int32_t x = 0x70000, left = 0x74000, bias = 0x78000, product = 0x80000,
                           matrix = 0x90000, stored = 0xa0000;
  enum StepIndex : uint8_t { Input, Repeat, Stream, Send, Compute, Return, End, Output };

  static int weight(int64_t layer, int64_t k, int64_t column) {
    return (k + layer) % width == column ? 2 : k == (column + 5) % width ? -1 : 0;
  }
  static int biasOf(int64_t layer, int64_t column) { return int(column % 3 - layer); }

  static void produce(size_t section, std::span<std::byte> bytes) {
    for (int64_t at = 0; at < std::ssize(bytes) / 2; ++at) {
      int value = section == 0 ? weight(at / 256, at % 16, at / 16 % 16) : biasOf(at / 16, at % 16);
      uint64_t bits = encodeFloat(ScalarType::F16, value);
      std::memcpy(&bytes[2 * at], &bits, 2);
    }
  }

  Layers() {
    using enum ScalarType;
    HostGroup port{.type = F16,
                   .runs = {{0, x, 256, {{0, 0, {rows, width}, {width, 1}, {width, 1}}}}}};
    HostGroup biases{.origin = 0, .subject = 1, .sectionAdvance = {32}, .runs = {{2, bias, 32}}};
    TransferGroup operand{.origin = 0}, result{.origin = 0, .reason = Reason::Layout};
    TransferGroup weights{.origin = 0, .reason = Reason::Weights, .sourceAdvance = {512}};
    addTransfer(operand, {0, x, left, 256}, {2, 3});
    addTransfer(weights, {1, stored, matrix, 512}, {2});
    addTransfer(result, {2, product, x, 128}, {0});
    addTransfer(result, {2, product + 128, x + 128, 128}, {0});

    Call gemm{.kernel = Kernel::Gemm, .rows = rows, .width = width, .inner = width};
    gemm.reads = {{-1, left, F16, {256}}, {-1, matrix, F16}};
    gemm.writes = {{-1, product, F16, {256}}};
    Call add{.kernel = Kernel::Map, .rows = rows, .width = width};
    add.program = parseScalarProgram("a = in0:f16; b = in1:f16; c = add(a, b); yield c");
    add.reads = {{-1, product, F16, {32, 2}}, {-1, bias, F16, {0, 2}}};
    add.writes = {add.reads[0]};

    executable.target.chips = executable.target.tiles = 2;
    executable.sections = {{"matrices", count * 512}, {"biases", count * 32}};
    executable.residents = {{"matrices", 0, count * 512, false, {1}, {0}, {stored}}};
    executable.programs = {
        {.inputs = {{"x", F32, {rows, width}}},
         .outputs = {{"y", F32, {rows, width}}},
         .steps = {HostStep{Purpose::Input, {port}}, RepeatStep{count},
                   HostStep{Purpose::Stream, {biases}}, ExchangeStep{{operand, weights}},
                   ComputeStep{{{{2}, gemm, 0}, {{2}, add, 0}}}, ExchangeStep{{result}}, EndStep{},
                   HostStep{Purpose::Output, {port}}},
         .buffers = {{"x", 0, 256, 1, -1, x, Input, Output}},
         .operations = {{"layers.*",
                         "contract",
                         "model.mlir:3:5",
                         "8x16 by 16x16",
                         "f16",
                         {{"rows", rows, 1, rows, 1}},
                         {{"2x1", "slower", 9000}},
                         count * 2048}}}};
    timetableAll(executable);
  }

  Program &program() { return executable.programs[0]; }
  template <typename Kind> Kind &step(StepIndex index) {
    return std::get<Kind>(program().steps[index]);
  }
  Call &call(size_t index) { return step<ComputeStep>(Compute).calls[index].call; }
  TransferGroup &group(StepIndex index, size_t at = 0) {
    return step<ExchangeStep>(index).groups[at];
  }
  HostGroup &host(StepIndex index) { return step<HostStep>(index).groups[0]; }

  /// Adds a call of every kernel on tile 3, which leaves the result as it is.
  void addEveryKernel() {
    RandomCalls calls(1, 5);
    for (size_t kernel = 0; kernel < enumNames(Kernel{}).size(); ++kernel)
      step<ComputeStep>(Compute).calls.push_back({{3}, calls.next(static_cast<Kernel>(kernel))});
  }

  Executable executable;
};

/// Two entries that share state on two chips of one tile. "add" adds its input to `sum`, four f32
/// held as f16, half on each tile. "read" returns `sum`. `seen`, two i64 held as i32, starts as 7
/// and 9, and shares the resident: its values lie between those of `sum`, and nothing writes them.
struct Accumulator {
  static constexpr int32_t input = 0x80000, stored = 0x70000, pieceBytes = 16;

  static void produce(size_t, std::span<std::byte> bytes) {
    bytes[4] = std::byte{7};
    bytes[pieceBytes + 4] = std::byte{9};
  }

  /// Each tile's two values, eight bytes apart.
  static std::vector<HostRun> halves(int64_t address) {
    return {{0, address, pieceBytes, {{0, 0, {2}, {1}, {4}}}},
            {1, address, pieceBytes, {{2, 0, {2}, {1}, {4}}}}};
  }

  Accumulator() {
    using enum ScalarType;
    Call add{.kernel = Kernel::Loop, .extents = {2}};
    add.program = parseScalarProgram("a = in0:f16; b = in1:f16; c = add(a, b); yield c");
    add.reads = {{-1, stored, F16, {8}}, {-1, input, F16, {8}}};
    add.writes = {add.reads[0]};
    auto host = [](Purpose purpose, int64_t address) {
      return HostStep{purpose, {{.type = F16, .runs = halves(address)}}};
    };

    executable.target.chips = 2;
    executable.target.tiles = 1;
    executable.sections = {{"initial", int64_t{2} * pieceBytes}};
    executable.residents = {
        {"sum", 0, pieceBytes, true, {0, 1}, {0, pieceBytes}, {stored, stored}, true}};
    executable.state = {{{"sum", F32, {4}}, 0, F16, halves(0)},
                        {{"seen", I64, {2}}, 0, I32, {{0, 4, 4, {{0, 0}}}, {1, 4, 4, {{1, 0}}}}}};
    executable.programs = {{.inputs = {{"x", F32, {4}}},
                            .steps = {host(Purpose::Input, input), ComputeStep{{{{0, 1}, add}}},
                                      HostStep{Purpose::Output}},
                            .entry = "add"},
                           {.outputs = {{"sum", F32, {4}}},
                            .steps = {HostStep{Purpose::Input}, host(Purpose::Output, stored)},
                            .entry = "read"}};
  }

  Executable executable;
};

inline std::vector<std::byte> bytesOfFile(const std::string &path) {
  MappedFile file(path);
  return {file.bytes().begin(), file.bytes().end()};
}

inline std::vector<std::byte> packageBytes(const Executable &executable) {
  TemporaryFolder folder;
  writePackage(folder / "model.pkg", executable, Layers::produce);
  return bytesOfFile(folder / "model.pkg");
}

/// Random phases and copies on a ring of small chips. Each tile's memory is two banks of slots, on
/// either side of an element's edge; it all comes from the input, and all goes to the output.
class RandomMoves {
public:
  static constexpr int32_t slots = 8, slotBytes = 512, bytes = 2 * slots * slotBytes;
  static constexpr int32_t base = 0x80000 - bytes / 2 - slotBytes / 2;

  explicit RandomMoves(uint64_t seed) : random(seed, 1) {
    executable.target.chips = random.between(1, 5);
    executable.target.tiles = 2 * random.between(1, 3);
    tiles = static_cast<int32_t>(executable.target.totalTiles());
    HostGroup all;
    for (int32_t tile = 0; tile < tiles; ++tile)
      all.runs.push_back({tile, base, bytes, {{int64_t{tile} * bytes, 0, {bytes}, {1}, {1}}}});
    Port port{"memory", ScalarType::I8, {tiles, bytes}};
    std::vector<Step> steps = {HostStep{Purpose::Input, {all}}, RepeatStep{3}};
    for (int count = 0; count < 8; ++count)
      steps.push_back(random.between(0, 2) ? Step(phase()) : Step(copies()));
    steps.insert(steps.end(), {EndStep{}, HostStep{Purpose::Output, {all}}});
    executable.programs = {{.inputs = {port}, .outputs = {port}, .steps = steps}};
    timetableAll(executable);
  }

  Executable executable;

private:
  int32_t below(int64_t count) { return static_cast<int32_t>(random.between(0, count - 1)); }
  int32_t slot(int32_t bank, int32_t index) const {
    return base + (bank * slots + index) * slotBytes;
  }

  std::vector<int32_t> someTiles(int32_t except) {
    std::vector<int32_t> chosen;
    for (int32_t tile = 0, sure = (except + 1 + below(tiles - 1)) % tiles; tile < tiles; ++tile)
      if (tile == sure || below(4) == 0)
        chosen.push_back(tile);
    return chosen;
  }

  ExchangeStep phase() {
    ExchangeStep step;
    int32_t from = below(2);
    for (int32_t index = 0; index < slots;) {
      TransferGroup &group = step.groups.emplace_back();
      group.sourceAdvance = {int64_t{8} * below(3)};
      group.destinationAdvance = {int64_t{8} * below(2)};
      for (int32_t last = std::min(slots, index + 1 + below(5)); index < last; ++index) {
        Transfer transfer{below(tiles), slot(from, below(slots)), slot(1 - from, index),
                          8 * (1 + below(60))};
        transfer.paired = below(4) == 0;
        addTransfer(group, transfer,
                    transfer.paired ? std::vector{transfer.sender & ~1, transfer.sender | 1}
                                    : someTiles(transfer.sender));
        // Several transfers to one set, and not in the order of the sets.
        if (Transfer again = group.transfers[0]; index + 1 < last && below(2)) {
          again.destination = slot(1 - from, ++index);
          group.transfers.push_back(again);
        }
      }
    }
    return step;
  }

  ComputeStep copies() {
    ComputeStep step;
    for (int count = 0; count < 4; ++count) {
      Call copy{.kernel = Kernel::Copy, .bytes = int64_t{8} * (1 + below(60))};
      copy.reads = {{.address = slot(below(2), below(slots))}};
      copy.writes = {{.address = slot(below(2), below(slots)), .advance = {int64_t{8} * below(2)}}};
      step.calls.push_back({someTiles(0), copy});
    }
    return step;
  }

  RandomCalls random;
  int32_t tiles = 0;
};

} // namespace tilec::test

#endif // TILEC_TEST_PACKAGE_SAMPLES_H
