#include "TileMemory.h"

#include "HostMemory.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Parallel.h"
#include "tilec/Support/Text.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <random>

#include <sys/mman.h>

namespace tilec {
namespace {

constexpr int64_t megabyte = 1 << 20;

/// Huge pages map the gaps too. The weights' file is let go of, which leaves that much room.
bool suitsHugePages(int64_t mapped, int64_t used, int64_t weightBytes) {
  return used >= 16 * megabyte && mapped <= used + used / 6 + weightBytes &&
         mapped <= availableHostMemory();
}

/// A maximum may skip a NaN, and a clamp may hide one, so some words are merely large.
std::span<const std::byte> garbage() {
  static const std::vector<uint32_t> words = [] {
    // The first three are NaN as f32 and f16, and a byte of 0x80 is NaN as f8.
    constexpr uint32_t kinds[] = {0xff81ff80, 0x7fff7fff, 0x7fc07f80, 0x7b7bfafa};
    std::minstd_rand random(1); // NOLINT(bugprone-random-generator-seed): runs must repeat.
    std::vector<uint32_t> result(4099);
    std::ranges::generate(result, [&] { return kinds[random() / 16 % std::size(kinds)]; });
    return result;
  }();
  return std::as_bytes(std::span(words));
}

} // namespace

void writeGarbage(std::span<std::byte> bytes, int64_t phase) {
  for (size_t from = phase % garbage().size(); !bytes.empty(); from = 0) {
    size_t length = std::min(bytes.size(), garbage().size() - from);
    std::memcpy(bytes.data(), &garbage()[from], length);
    bytes = bytes.subspan(length);
  }
}

TileMemory::TileMemory(const Partition &partition, const Footprint &footprint, int64_t weightBytes)
    : partition(partition), hull(footprint.hull()),
      length(std::max<int64_t>((partition.end - partition.begin) * hull.size(), 1)) {
  int64_t used = 0;
  for (int32_t tile = partition.begin; tile < partition.end; ++tile)
    used += footprint.bytesOf(tile);
  requireHostMemory(used, "its tiles");

  void *address = mmap(nullptr, length, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED)
    fail("the simulation needs {} of host memory for its tiles, and cannot have it: {}",
         humanBytes(static_cast<int64_t>(length)), std::strerror(errno));
  mapping = static_cast<std::byte *>(address);
  bool huge = suitsHugePages(static_cast<int64_t>(length), used, weightBytes / partition.ranks);
  madvise(mapping, length, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  logInfo(fmt::format("{} of tile memory in use, on {}{}", humanBytes(used),
                      countOf(partition.end - partition.begin, "tile"),
                      huge ? ", in huge pages" : ""));
}

TileMemory::~TileMemory() { munmap(mapping, length); }

void TileMemory::forEachTile(const Footprint &footprint,
                             const std::function<void(int32_t)> &body) const {
  std::vector<int32_t> tiles;
  for (int32_t tile = partition.begin; tile < partition.end; ++tile)
    if (footprint.bytesOf(tile) > 0)
      tiles.push_back(tile);
  constexpr int64_t batch = 32;
  parallelFor(ceilDiv(std::ssize(tiles), batch), [&](int64_t index) {
    for (int64_t at = index * batch; at < std::min((index + 1) * batch, std::ssize(tiles)); ++at)
      body(tiles[at]);
  });
}

void TileMemory::populate([[maybe_unused]] const Footprint &footprint) const {
#ifdef MADV_POPULATE_WRITE
  forEachTile(footprint, [&](int32_t tile) {
    for (const ByteRange &range : footprint.rangesOf(tile))
      madvise(at(tile, range.begin), range.size(), MADV_POPULATE_WRITE);
  });
#endif
}

void TileMemory::loadResidents(const Package &package, std::span<const Resident> residents) const {
  parallelFor(std::ssize(residents), [&](int64_t index) {
    const Resident &resident = residents[index];
    if (resident.bytes == 0 || resident.section < 0)
      return;
    std::span<const std::byte> section = package.sections[resident.section];
    int64_t pieces = std::ssize(resident.tiles), batch = ceilDiv(4 * megabyte, resident.bytes);
    parallelFor(ceilDiv(pieces, batch), [&](int64_t part) {
      ByteRange read = {std::ssize(section), 0};
      for (int64_t piece = part * batch; piece < std::min((part + 1) * batch, pieces); ++piece) {
        int64_t offset = resident.offsets[piece];
        if (!partition.isLocal(resident.tiles[piece]))
          continue;
        std::memcpy(at(resident.tiles[piece], resident.addresses[piece]), &section[offset],
                    resident.bytes);
        read = {std::min(read.begin, offset), std::max(read.end, offset + resident.bytes)};
      }
      if (package.file && read.size() > 0)
        package.file->release(section.subspan(read.begin, read.size()));
    });
  });
}

void TileMemory::fillWithGarbage(const Footprint &footprint, const Executable &executable) const {
  const TileLists<ByteRange> residents = residentRanges(executable);
  auto fill = [&](int32_t tile, int64_t begin, int64_t end) {
    if (begin < end)
      writeGarbage({at(tile, begin), static_cast<size_t>(end - begin)},
                   begin + int64_t{tile} * 1028);
  };
  forEachTile(footprint, [&](int32_t tile) {
    for (ByteRange range : footprint.rangesOf(tile)) {
      for (const ByteRange &kept : residents[tile])
        if (kept.overlaps(range)) {
          fill(tile, range.begin, kept.begin);
          range.begin = kept.end;
        }
      fill(tile, range.begin, range.end);
    }
  });
}

} // namespace tilec
