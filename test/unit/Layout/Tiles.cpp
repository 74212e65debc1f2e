#include "Tiles.h"

#include "Random.h"
#include "tilec/Target/Operands.h"
#include "tilec/Target/Timing.h"

#include <utility>

namespace tilec::test {

namespace {

int64_t dot(const Shape &strides, const Shape &position) {
  return std::inner_product(strides.begin(), strides.end(), position.begin(), int64_t{0});
}

void checkTransfer(const Transfer &transfer, std::span<const int32_t> receivers,
                   const Target &target) {
  int64_t word = transfer.paired ? 8 : 4;
  if (transfer.bytes < 1 || transfer.bytes > target.longestTransfer ||
      (transfer.source | transfer.destination | transfer.bytes) % word)
    fail("a transfer of {} bytes is misaligned or too long", transfer.bytes);
  if (std::ranges::count(receivers, transfer.sender) == std::ssize(receivers))
    fail("tile {} sends to no other", transfer.sender);
  for (int32_t tile : receivers)
    if (transfer.paired && (!std::ranges::count(receivers, tile ^ 1) ||
                            tile / target.tiles != transfer.sender / target.tiles))
      fail("a paired transfer reaches half a pair, or another chip");
}

} // namespace

Tiles::Tiles(const Target &target, Shape bufferBytes)
    : target(target), bufferBytes(std::move(bufferBytes)) {}

Tiles::Label &Tiles::at(int32_t tile, int32_t buffer, int64_t offset) {
  if (tile < 0 || tile >= target.totalTiles() || offset < 0 || offset >= bufferBytes.at(buffer))
    fail("buffer {} has no byte {} on tile {}", buffer, offset, tile);
  return memory.try_emplace({tile, buffer}, bufferBytes[buffer], garbage).first->second[offset];
}

void Tiles::run(int32_t tile, const Call &call, int64_t from, int64_t to) {
  const Operand &out = call.writes[0];
  if (call.kernel == Kernel::Fill) {
    for (int64_t i = 0; i < call.bytes; ++i)
      at(tile, out.buffer, to + i) = Label(call.pattern >> i % 8 * 8 & 255);
    return;
  }

  if (call.reads.empty()) {
    for (int64_t number = 0; number < product(call.extents); ++number)
      for (int64_t i = 0; i < sizeOf(out.type); ++i)
        at(tile, out.buffer, to + dot(out.strides, positionOf(number, call.extents)) + i) =
            Label(call.program.instructions[0].immediate >> i * 8 & 255);
    return;
  }

  // Each of the other kernels is a nest of runs.
  const Operand &in = call.reads[0];
  int64_t bytes = call.bytes;
  Shape counts = {call.rows}, reads = in.strides, writes = out.strides;
  if (call.kernel == Kernel::Loop) {
    bytes = sizeOf(in.type);
    counts = call.extents;
  } else if (call.kernel == Kernel::Transpose) {
    bytes = sizeOf(in.type);
    counts.push_back(call.width);
    reads.push_back(bytes);
    writes.insert(writes.begin(), bytes);
  }
  for (int64_t number = 0; number < product(counts); ++number) {
    Shape position = positionOf(number, counts);
    int64_t source = from + dot(reads, position), destination = to + dot(writes, position);
    for (int64_t i = 0; i < bytes; ++i)
      at(tile, out.buffer, destination + i) = at(tile, in.buffer, source + i);
  }
}

void Tiles::compute(const std::vector<TileCall> &calls) {
  for (const auto &[tiles, call, origin] : calls) {
    verify(call);
    for (int64_t number = 0; number < product(call.times); ++number) {
      auto start = [&](const Operand &operand) {
        return operand.address + dot(operand.times, positionOf(number, call.times));
      };
      for (int32_t tile : tiles)
        run(tile, call, call.reads.empty() ? 0 : start(call.reads[0]), start(call.writes[0]));
    }
  }
}

void Tiles::exchange(const std::vector<TransferGroup> &groups) {
  Tiles written(target, bufferBytes);
  for (const TransferGroup &group : groups)
    for (const Transfer &transfer : group.transfers) {
      checkTransfer(transfer, group.receiversOf(transfer), target);
      for (int32_t tile : group.receiversOf(transfer))
        for (int64_t i = 0; i < transfer.bytes; ++i) {
          int64_t to = transfer.destination + i;
          if (std::exchange(written.at(tile, group.destinationBuffer, to), 0) != garbage)
            fail("a phase writes byte {} of tile {} twice", to, tile);
          at(tile, group.destinationBuffer, to) =
              at(transfer.sender, group.sourceBuffer, transfer.source + i);
        }
    }
}

Traffic trafficOf(const std::vector<TransferGroup> &groups, const Target &target) {
  Shape sent(target.totalTiles(), 0), received = sent, ends = sent;
  for (const TransferGroup &group : groups)
    for (const Transfer &transfer : group.transfers) {
      int64_t length = timing::transferLength(target, transfer.bytes, transfer.paired);
      sent[transfer.sender] += length;
      ++ends[transfer.sender];
      if (transfer.paired)
        sent[transfer.sender ^ 1] += length;
      for (int32_t tile : group.receiversOf(transfer)) {
        received[tile] += length;
        ++ends[tile];
      }
    }
  return {std::max(std::ranges::max(sent), std::ranges::max(received)), std::ranges::max(ends)};
}

} // namespace tilec::test
