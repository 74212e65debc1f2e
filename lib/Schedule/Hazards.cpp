#include "Hazards.h"

#include <algorithm>

namespace tilec::schedule {
namespace {

constexpr Access bothSides[] = {Access::Read, Access::Write};

bool mayConflict(Access a, Access b) { return a == Access::Write || b == Access::Write; }

Hazards hazardOf(Access earlier, Access later) {
  return {.readAfterWrite = later == Access::Read,
          .writeAfterRead = earlier == Access::Read,
          .writeAfterWrite = earlier == later};
}

/// Where the operand lies over all iterations, as seen from something that moves by `advance`.
Pattern seenFrom(const Footprint &operand, std::span<const int64_t> advance,
                 std::span<const int64_t> counts) {
  Pattern pattern = operand.bytes;
  pattern.repeat(counts, relativeAdvance(operand.advance, advance));
  return pattern;
}

struct TileBlock {
  uint64_t index, tiles;
};

std::vector<TileBlock> blocksOf(std::span<const int32_t> tiles) {
  std::vector<TileBlock> blocks;
  for (uint64_t tile : tiles) {
    if (blocks.empty() || blocks.back().index != tile / 64)
      blocks.push_back({tile / 64, 0});
    blocks.back().tiles |= uint64_t{1} << tile % 64;
  }
  return blocks;
}

uint64_t keyOf(int32_t buffer, Access access, const TileBlock &block) {
  return static_cast<uint64_t>(buffer) << 32 | block.index << 1 | (access == Access::Write);
}

} // namespace

Hazards &Hazards::operator|=(const Hazards &other) {
  readAfterWrite |= other.readAfterWrite;
  writeAfterRead |= other.writeAfterRead;
  writeAfterWrite |= other.writeAfterWrite;
  return *this;
}

int32_t GroupFootprint::bufferOf(Access side) const {
  return side == Access::Read ? group->sourceBuffer : group->destinationBuffer;
}

std::span<const int64_t> GroupFootprint::advanceOf(Access side) const {
  return side == Access::Read ? group->sourceAdvance : group->destinationAdvance;
}

const TileRuns &GroupFootprint::runsOf(Access side) {
  std::optional<TileRuns> &runs = side == Access::Read ? read : written;
  return runs ? *runs : runs.emplace(*group, side);
}

bool GroupFootprint::meets(Access side, const Footprint &operand, std::span<const int32_t> tiles,
                           std::span<const int64_t> counts) {
  if (operand.buffer != bufferOf(side) || !mayConflict(side, operand.access))
    return false;
  Pattern pattern = seenFrom(operand, advanceOf(side), counts);
  const TileRuns &runs = runsOf(side);
  return std::ranges::any_of(tiles, [&](int32_t tile) { return pattern.meets(runs.on(tile)); });
}

bool GroupFootprint::meets(Access side, GroupFootprint &other, Access otherSide,
                           std::span<const int64_t> counts) {
  if (bufferOf(side) != other.bufferOf(otherSide) || !mayConflict(side, otherSide))
    return false;
  Shape advance = relativeAdvance(advanceOf(side), other.advanceOf(otherSide));
  const TileRuns &mine = runsOf(side), &theirs = other.runsOf(otherSide);
  for (int32_t tile = 0; tile < mine.tileLimit(); ++tile)
    for (ByteRange run : mine.on(tile)) {
      Pattern pattern(run);
      pattern.repeat(counts, advance);
      if (pattern.meets(theirs.on(tile)))
        return true;
    }
  return false;
}

Hazards GroupFootprint::before(const CallFootprint &call, std::span<const int64_t> counts) {
  Hazards hazards;
  for (Access side : bothSides)
    for (const Footprint &operand : call.operands)
      if (meets(side, operand, call.tiles, counts))
        hazards |= hazardOf(side, operand.access);
  return hazards;
}

Hazards GroupFootprint::before(GroupFootprint &other, std::span<const int64_t> counts) {
  Hazards hazards;
  for (Access side : bothSides)
    for (Access otherSide : bothSides)
      if (meets(side, other, otherSide, counts))
        hazards |= hazardOf(side, otherSide);
  return hazards;
}

void CallSet::add(const CallFootprint &call) {
  std::vector<TileBlock> blocks = blocksOf(call.tiles);
  for (const Footprint &operand : call.operands) {
    for (const TileBlock &block : blocks)
      entries[keyOf(operand.buffer, operand.access, block)].push_back(
          {block.tiles, operands.size()});
    operands.push_back(&operand);
    tried.push_back(0);
  }
}

bool CallSet::meetsAny(const Footprint &operand, uint64_t key, uint64_t tiles) {
  auto found = entries.find(key);
  if (found == entries.end())
    return false;
  return std::ranges::any_of(found->second, [&](const Entry &entry) {
    if ((entry.tiles & tiles) == 0 || tried[entry.operand] == question)
      return false;
    tried[entry.operand] = question;
    const Footprint &other = *operands[entry.operand];
    if (std::ranges::equal(operand.advance, other.advance))
      return operand.bytes.meets(other.bytes);
    return seenFrom(operand, other.advance, counts).meets(other.bytes);
  });
}

bool CallSet::conflictsWith(const CallFootprint &call) {
  if (operands.empty())
    return false;
  std::vector<TileBlock> blocks = blocksOf(call.tiles);
  for (const Footprint &operand : call.operands) {
    ++question;
    for (Access other : bothSides)
      for (const TileBlock &block : blocks)
        if (mayConflict(operand.access, other) &&
            meetsAny(operand, keyOf(operand.buffer, other, block), block.tiles))
          return true;
  }
  return false;
}

} // namespace tilec::schedule
