#include "Checks.h"

#include <algorithm>

namespace tilec {
namespace {

/// The bytes that a delivery writes on each of its tiles, as ascending ranges. Ranges that touch
/// are joined, and those that overlap are not.
std::vector<ByteRange> writesOf(const Delivery &delivery) {
  std::vector<ByteRange> ranges;
  ranges.reserve(delivery.transfers.size());
  for (const Transfer &transfer : delivery.transfers)
    ranges.push_back(destinationOf(transfer));
  if (!std::ranges::is_sorted(ranges, {}, &ByteRange::begin))
    std::ranges::sort(ranges, {}, &ByteRange::begin);
  size_t last = 0;
  for (size_t next = 1; next < ranges.size(); ++next) {
    if (ranges[next].begin == ranges[last].end)
      ranges[last].end = ranges[next].end;
    else
      ranges[++last] = ranges[next];
  }
  ranges.resize(last + 1);
  return ranges;
}

ByteRange shifted(const ByteRange &range, const ByteRange &reach) {
  return {range.begin + reach.begin, range.end + reach.end};
}

void checkPairing(const Target &target, int32_t sender, std::span<const int32_t> receivers) {
  int64_t chip = sender / target.tiles;
  if (target.tiles % 2 != 0 || receivers.front() / target.tiles != chip ||
      receivers.back() / target.tiles != chip)
    fail("it is paired, which needs an even number of tiles and stays on one chip");
}

void checkWholePairs(std::span<const int32_t> receivers) {
  for (size_t index = 0; index < receivers.size(); ++index)
    if ((index ^ 1) >= receivers.size() || receivers[index ^ 1] != (receivers[index] ^ 1))
      fail("a paired transfer reaches tile {}, and not the other half of its pair",
           receivers[index]);
}

void checkTransfer(const Target &target, const Transfer &transfer,
                   std::span<const int32_t> receivers) {
  int32_t word = transfer.paired ? 8 : 4;
  if (transfer.bytes <= 0 || transfer.bytes > target.longestTransfer ||
      (transfer.bytes & (word - 1)) != 0)
    fail("it has {} bytes, and must have a multiple of {} up to {}", transfer.bytes, word,
         target.longestTransfer);
  if (((transfer.source | transfer.destination) & (word - 1)) != 0)
    fail("from {:#x} to {:#x} it is not aligned to {} bytes", transfer.source, transfer.destination,
         word);
  if (receivers.empty() || (receivers.size() == 1 && receivers[0] == transfer.sender))
    fail("it goes to no other tile");
  if (transfer.paired)
    checkPairing(target, transfer.sender, receivers);
}

} // namespace

void checkTransfers(const Target &target, const Deliveries &deliveries, const Shape &repeats,
                    const ByteRange &memory, const ResidentMap &residents) {
  for (const Delivery &delivery : deliveries) {
    const TransferGroup &group = *delivery.group;
    bool paired = std::ranges::any_of(delivery.transfers, &Transfer::paired);
    checkAdvance(group.sourceAdvance, repeats, paired ? 8 : 4);
    checkAdvance(group.destinationAdvance, repeats, paired ? 8 : 4);
    ByteRange readReach = sweep({}, group.sourceAdvance, repeats);
    ByteRange writeReach = sweep({}, group.destinationAdvance, repeats);
    ByteRange written = {memory.end, memory.begin};
    for (const Transfer &transfer : delivery.transfers) {
      ByteRange destination = shifted(destinationOf(transfer), writeReach);
      written = {std::min(written.begin, destination.begin),
                 std::max(written.end, destination.end)};
      within([&] { return fmt::format("a transfer from tile {}", transfer.sender); },
             [&] {
               checkTransfer(target, transfer, delivery.tiles);
               checkInside(shifted(sourceOf(transfer), readReach), memory);
               checkInside(destination, memory);
             });
    }
    if (paired)
      checkWholePairs(delivery.tiles);
    for (int32_t tile : delivery.tiles)
      if (residents.overlaps(tile, written))
        for (const Transfer &transfer : delivery.transfers)
          residents.checkWritable(tile, shifted(destinationOf(transfer), writeReach));
  }
}

std::optional<Hazard> findHazard(const Target &target, const Deliveries &deliveries,
                                 const Placer &place) {
  std::vector<std::vector<ByteRange>> writes;
  std::vector<ByteRange> readReach;
  for (const Delivery &delivery : deliveries) {
    ByteRange reach = place({}, delivery.group->destinationAdvance);
    for (ByteRange &range : writes.emplace_back(writesOf(delivery)))
      range = shifted(range, reach);
    readReach.push_back(place({}, delivery.group->sourceAdvance));
  }
  TileLists<int32_t> received = deliveriesByReceiver(target, deliveries);
  TileLists<ByteRange> reads(target.totalTiles(), [&](const auto &add) {
    for (size_t index = 0; index < deliveries.size(); ++index)
      for (const Transfer &transfer : deliveries[index].transfers)
        add(transfer.sender, shifted(sourceOf(transfer), readReach[index]));
  });

  std::vector<ByteRange> written;
  std::span<const int32_t> previous;
  for (int32_t tile : received.tiles()) {
    if (!std::ranges::equal(received[tile], previous)) {
      previous = received[tile];
      written.clear();
      for (int32_t index : previous)
        written.insert(written.end(), writes[index].begin(), writes[index].end());
      if (!std::ranges::is_sorted(written, {}, &ByteRange::begin))
        std::ranges::sort(written, {}, &ByteRange::begin);
      if (auto pair = std::ranges::adjacent_find(written, &ByteRange::overlaps);
          pair != written.end())
        return Hazard{tile, pair[1].begin};
    }
    for (const ByteRange &read : reads[tile])
      if (const ByteRange *clash = findOverlap(written, read))
        return Hazard{tile, std::max(clash->begin, read.begin)};
  }
  return std::nullopt;
}

} // namespace tilec
