#include "Arena.h"
#include "Placement.h"

#include "tilec/Package/Cost.h"
#include "tilec/Schedule/Allocate.h"

#include <algorithm>

using namespace tilec::schedule;

namespace tilec {
namespace {

void checkPlace(std::string_view name, ByteRange bytes, int64_t alignment, ByteRange room) {
  if (bytes.begin < room.begin || bytes.end > room.end)
    fail("'{}' lies at {:#x} to {:#x}, outside its room of {:#x} to {:#x}", name, bytes.begin,
         bytes.end, room.begin, room.end);
  if (bytes.begin % alignment != 0)
    fail("'{}' lies at {:#x}, which is not a multiple of {}", name, bytes.begin, alignment);
}

/// Returns the address at which the highest resident ends.
int64_t checkResidents(const Executable &executable, ByteRange room) {
  using Piece = std::pair<int64_t, const Resident *>;
  std::vector<std::vector<Piece>> byTile(executable.target.totalTiles());
  int64_t ceiling = room.begin;
  for (const Resident &resident : executable.residents) {
    if (resident.addresses.size() != resident.tiles.size())
      fail("the resident '{}' lacks addresses", resident.name);
    for (size_t piece = 0; piece < resident.tiles.size(); ++piece) {
      int64_t address = resident.addresses[piece];
      checkPlace(resident.name, {address, address + resident.bytes},
                 resident.pinned ? bufferAlignment : 8, room);
      if (resident.pinned && address != resident.addresses.front())
        fail("'{}' is pinned, but has several addresses", resident.name);
      if (resident.bytes > 0)
        byTile[resident.tiles[piece]].emplace_back(address, &resident);
      ceiling = std::max(ceiling, address + resident.bytes);
    }
  }
  for (size_t tile = 0; tile < byTile.size(); ++tile) {
    std::ranges::sort(byTile[tile]);
    auto clash = std::ranges::adjacent_find(byTile[tile], [](const Piece &low, const Piece &high) {
      return low.first + low.second->bytes > high.first;
    });
    if (clash != byTile[tile].end())
      fail("'{}' and '{}' overlap on tile {}", clash[0].second->name, clash[1].second->name, tile);
  }
  return ceiling;
}

ByteRange bytesOf(const Buffer &buffer) { return {buffer.address, buffer.address + buffer.bytes}; }

void checkArena(const Program &program, ByteRange room) {
  Usage usage(program);
  using Life = std::pair<LiveRange, const Buffer *>;
  std::vector<Life> lives, live;
  for (int32_t index = 0; index < std::ssize(program.buffers); ++index)
    if (program.buffers[index].resident < 0 && !usage.touchesOf(index).empty())
      lives.emplace_back(usage.liveRangeOf(index), &program.buffers[index]);
  std::ranges::stable_sort(lives, {}, [](const Life &life) { return life.first.first; });

  for (const auto &[range, buffer] : lives) {
    checkPlace(buffer->name, bytesOf(*buffer), bufferAlignment, room);
    std::erase_if(live, [&](const Life &other) { return other.first.last < range.first; });
    for (const auto &[otherRange, other] : live)
      if (bytesOf(*buffer).overlaps(bytesOf(*other)))
        fail("'{}' and '{}' overlap while both are live, at step {}", other->name, buffer->name,
             usage.stepAt(range.first));
    live.emplace_back(range, buffer);
  }
}

void checkGemm(const Target &target, const Program &program, const Placement &placement,
               const Call &call, int32_t tile) {
  int32_t left = call.reads[0].buffer, weights = call.reads[1].buffer, out = call.writes[0].buffer;
  for (int32_t buffer : {left, weights, out})
    if (placement.baseOf(buffer, tile) % bufferAlignment != 0)
      fail("'{}' is a gemm's operand, and not {}-byte aligned", program.buffers[buffer].name,
           bufferAlignment);

  auto elementsUnder = [&](int32_t buffer) {
    auto [begin, end] =
        elementsOf(target).touchedBy(placement.baseOf(buffer, tile), program.buffers[buffer].bytes);
    return ByteRange{begin, end};
  };
  const std::string &name = program.buffers[out].name;
  if (elementsUnder(out).begin < target.region1Base)
    fail("'{}' is a gemm's output, and lies outside region 1", name);
  if (elementsUnder(out).overlaps(elementsUnder(left)))
    fail("'{}' is a gemm's output, and shares an element with its left operand '{}'", name,
         program.buffers[left].name);
}

void checkGemms(const Executable &executable, const Program &program) {
  Placement placement(executable, program);
  for (const Step &step : program.steps)
    if (const auto *compute = std::get_if<ComputeStep>(&step))
      for (const TileCall &tileCall : compute->calls)
        if (tileCall.call.kernel == Kernel::Gemm)
          for (int32_t tile : tileCall.tiles)
            checkGemm(executable.target, program, placement, tileCall.call, tile);
}

} // namespace

void checkAllocation(const Executable &executable) {
  const Target &target = executable.target;
  int64_t floor = target.memoryBase;
  for (const Program &program : executable.programs)
    floor = std::max(floor, reservedBytes(target, program).floor);
  if (floor > target.region1Base)
    fail("code and exchange tables end at {:#x}, past region 0", floor);

  int64_t ceiling = checkResidents(executable, {floor, target.memoryLimit});
  for (const Program &program : executable.programs) {
    checkArena(program, {ceiling, target.memoryLimit});
    checkGemms(executable, program);
  }
}

} // namespace tilec
