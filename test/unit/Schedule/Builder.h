#ifndef TILEC_TEST_SCHEDULE_BUILDER_H
#define TILEC_TEST_SCHEDULE_BUILDER_H

#include "tilec/Package/Program.h"

/// A short way to write programs on buffers.
namespace tilec::test {

using Tiles = std::vector<int32_t>;

inline Operand at(int32_t buffer, int64_t offset = 0, Shape strides = {}, Shape advance = {}) {
  return {.buffer = buffer,
          .address = offset,
          .strides = std::move(strides),
          .advance = std::move(advance)};
}

inline Call copy(Operand from, Operand to, int64_t bytes) {
  return {.kernel = Kernel::Copy, .bytes = bytes, .reads = {from}, .writes = {to}};
}

inline Call copyRows(Operand from, Operand to, int64_t rows, int64_t bytes) {
  return {
      .kernel = Kernel::CopyStrided, .rows = rows, .bytes = bytes, .reads = {from}, .writes = {to}};
}

inline Call fill(Operand to, int64_t bytes, uint64_t pattern = 0) {
  return {.kernel = Kernel::Fill, .bytes = bytes, .pattern = pattern, .writes = {to}};
}

/// Adds two neighbouring arrays: it stands for any kernel that is not a copy.
inline Call add(Operand from, Operand to, int64_t bytes) {
  from.strides = {bytes};
  from.type = to.type = ScalarType::I32;
  return {
      .kernel = Kernel::ReduceParts, .rows = 2, .bytes = bytes, .reads = {from}, .writes = {to}};
}

/// 16 × 16 × 16 in f16, so each operand has 512 bytes.
inline Call gemm(int32_t left, int32_t weights, int32_t out) {
  Call call = {.kernel = Kernel::Gemm,
               .rows = 16,
               .width = 16,
               .inner = 16,
               .reads = {at(left, 0, {512}), at(weights)},
               .writes = {at(out, 0, {512})}};
  call.reads[0].type = call.reads[1].type = call.writes[0].type = ScalarType::F16;
  return call;
}

inline void addTransfer(TransferGroup &group, int32_t sender, int64_t source,
                        const Tiles &receivers, int64_t destination, int64_t bytes) {
  group.transfers.push_back({.sender = sender,
                             .source = static_cast<int32_t>(source),
                             .destination = static_cast<int32_t>(destination),
                             .bytes = static_cast<int32_t>(bytes),
                             .receivers = static_cast<int32_t>(group.receiverStarts.size()) - 1});
  group.receiverTiles.insert(group.receiverTiles.end(), receivers.begin(), receivers.end());
  group.receiverStarts.push_back(static_cast<int32_t>(group.receiverTiles.size()));
}

inline TransferGroup send(int32_t sender, const Operand &from, const Tiles &receivers,
                          const Operand &to, int64_t bytes) {
  TransferGroup group = {.sourceBuffer = from.buffer,
                         .destinationBuffer = to.buffer,
                         .sourceAdvance = from.advance,
                         .destinationAdvance = to.advance};
  addTransfer(group, sender, from.address, receivers, to.address, bytes);
  return group;
}

/// Each call and each phase becomes a step of its own.
struct Builder {
  Executable executable;

  explicit Builder(int64_t tiles = 4) {
    executable.target.tiles = tiles;
    newProgram();
  }

  Program &program() { return executable.programs.back(); }
  void newProgram() { executable.programs.emplace_back().steps = {HostStep{Purpose::Input}}; }

  int32_t buffer(int64_t bytes = 256) {
    auto index = static_cast<int32_t>(program().buffers.size());
    program().buffers.push_back({.name = "b" + std::to_string(index), .bytes = bytes});
    return index;
  }

  int32_t resident(const Tiles &tiles, int64_t bytes, bool pinned = false) {
    int32_t index = buffer(bytes);
    program().buffers[index].resident = static_cast<int32_t>(executable.residents.size());
    executable.residents.push_back({.name = program().buffers[index].name,
                                    .bytes = bytes,
                                    .pinned = pinned,
                                    .tiles = tiles,
                                    .offsets = Shape(tiles.size())});
    return index;
  }

  int32_t state(const Tiles &tiles, int64_t bytes) {
    int32_t index = resident(tiles, bytes, /*pinned=*/true);
    executable.residents.back().isState = true;
    return index;
  }

  /// Names, in the present program, a resident of an earlier one.
  int32_t share(int32_t resident) {
    int32_t index = buffer(executable.residents[resident].bytes);
    program().buffers[index].resident = resident;
    return index;
  }

  int32_t input(int64_t bytes = 256) {
    int32_t index = buffer(bytes);
    std::get<HostStep>(program().steps.front()).groups.push_back(everywhere(index));
    return index;
  }

  void call(const Tiles &tiles, Call call, int32_t origin = -1) {
    program().steps.emplace_back(ComputeStep{{{tiles, std::move(call), origin}}});
  }
  void phase(std::vector<TransferGroup> groups) {
    program().steps.emplace_back(ExchangeStep{std::move(groups)});
  }
  void repeat(int64_t count) { program().steps.emplace_back(RepeatStep{count}); }
  void end() { program().steps.emplace_back(EndStep{}); }

  void output(const std::vector<int32_t> &buffers) {
    HostStep step{Purpose::Output};
    for (int32_t index : buffers)
      step.groups.push_back(everywhere(index));
    program().steps.emplace_back(std::move(step));
  }

  HostGroup everywhere(int32_t index) {
    HostGroup group{.buffer = index};
    for (int32_t tile = 0; tile < executable.target.tiles; ++tile)
      group.runs.push_back({.tile = tile, .bytes = program().buffers[index].bytes});
    return group;
  }
};

} // namespace tilec::test

#endif // TILEC_TEST_SCHEDULE_BUILDER_H
