#include "Footprint.h"

#include <algorithm>
#include <bit>

namespace tilec {

Footprint::Footprint(const Executable &executable)
    : pageShift(std::bit_width(
          std::max<uint64_t>((executable.target.memoryLimit - 1) / Pages().size(), 4095))),
      byTile(executable.target.totalTiles()) {
  for (const Resident &resident : executable.residents)
    for (size_t piece = 0; piece < resident.tiles.size(); ++piece)
      byTile[resident.tiles[piece]] |=
          pagesOf({resident.addresses[piece], resident.addresses[piece] + resident.bytes});
}

void Footprint::add(const Program &program) {
  std::vector<Shape> repeats = enclosingRepeats(program);
  for (size_t index = 0; index < program.steps.size(); ++index)
    std::visit(Overloaded{[&](const ComputeStep &step) { add(step, repeats[index]); },
                          [&](const ExchangeStep &step) { add(step, repeats[index]); },
                          [&](const HostStep &step) { add(step); }, [](const auto &) {}},
               program.steps[index]);
}

void Footprint::add(const Footprint &other) {
  for (size_t tile = 0; tile < byTile.size(); ++tile)
    byTile[tile] |= other.byTile[tile];
}

void Footprint::add(const ComputeStep &step, const Shape &repeats) {
  for (const auto &[tiles, call, origin] : step.calls) {
    Pages pages;
    for (size_t index = 0; index < call.reads.size(); ++index)
      pages |=
          pagesOf(sweep(extentOf(call, Access::Read, index), call.reads[index].advance, repeats));
    for (size_t index = 0; index < call.writes.size(); ++index)
      pages |=
          pagesOf(sweep(extentOf(call, Access::Write, index), call.writes[index].advance, repeats));
    for (int32_t tile : tiles)
      byTile[tile] |= pages;
  }
}

void Footprint::add(const ExchangeStep &step, const Shape &repeats) {
  for (const Delivery &delivery : Deliveries(step)) {
    Pages written;
    for (const Transfer &transfer : delivery.transfers) {
      byTile[transfer.sender] |=
          pagesOf(sweep(sourceOf(transfer), delivery.group->sourceAdvance, repeats));
      written |=
          pagesOf(sweep(destinationOf(transfer), delivery.group->destinationAdvance, repeats));
    }
    for (int32_t tile : delivery.tiles)
      byTile[tile] |= written;
  }
}

void Footprint::add(const HostStep &step) {
  for (const HostGroup &group : step.groups)
    for (const HostRun &run : group.runs)
      byTile[run.tile] |= pagesOf({run.address, run.address + run.bytes});
}

Footprint::Pages Footprint::pagesOf(const ByteRange &range) const {
  Pages pages;
  if (range.size() > 0)
    for (int64_t page = range.begin >> pageShift; page <= (range.end - 1) >> pageShift; ++page)
      pages[page] = true;
  return pages;
}

std::vector<ByteRange> Footprint::rangesOf(const Pages &pages) const {
  std::vector<ByteRange> ranges;
  for (int64_t page = 0, left = static_cast<int64_t>(pages.count()); left > 0; ++page) {
    if (!pages[page])
      continue;
    --left;
    if (page == 0 || !pages[page - 1])
      ranges.push_back({page << pageShift, 0});
    ranges.back().end = (page + 1) << pageShift;
  }
  return ranges;
}

std::vector<ByteRange> Footprint::rangesOf(int32_t tile) const { return rangesOf(byTile[tile]); }

int64_t Footprint::bytesOf(int32_t tile) const {
  return static_cast<int64_t>(byTile[tile].count()) << pageShift;
}

ByteRange Footprint::hull() const {
  Pages any;
  for (const Pages &pages : byTile)
    any |= pages;
  std::vector<ByteRange> ranges = rangesOf(any);
  return ranges.empty() ? ByteRange{} : ByteRange{ranges.front().begin, ranges.back().end};
}

} // namespace tilec
