#include "Footprint.h"

#include "tilec/Package/Walk.h"
#include "tilec/Target/KernelDefinition.h"

#include <algorithm>

namespace tilec::schedule {
namespace {

Pattern patternOf(const Call &call, const Operand &operand, const OperandForm &form) {
  Pattern pattern({operand.address, operand.address + form.run});
  pattern.repeat(form.counts, operand.strides);
  pattern.repeat(call.times, operand.times);
  return pattern;
}

/// Whether the call stores one value for each row and column, and these fill the extent.
bool fillsExtent(const Call &call, const Operand &written, ByteRange extent) {
  return definitionOf(call.kernel).coverage() == Coverage::EveryValue && call.times.empty() &&
         std::ranges::count(written.strides, 0) == 0 &&
         extent.size() == call.rows * call.width * sizeOf(written.type);
}

} // namespace

bool isLocalCopy(const Call &call) {
  return definitionOf(call.kernel).coverage() == Coverage::Exact;
}

Footprint footprintOf(const Call &call, Access access, size_t index) {
  const Operand &operand = operandsOf(call, access)[index];
  if (isLocalCopy(call))
    if (std::optional<OperandForm> form = definitionOf(call.kernel).form(call, access, index))
      return {operand.buffer, access, patternOf(call, operand, *form), true, operand.advance};
  ByteRange extent = extentOf(call, access, index);
  bool exact = access == Access::Write && fillsExtent(call, operand, extent);
  return {operand.buffer, access, Pattern(extent), exact, operand.advance};
}

std::vector<Footprint> footprintsOf(const Call &call) {
  std::vector<Footprint> footprints;
  footprints.reserve(call.reads.size() + call.writes.size() + 1);
  for (size_t index = 0; index < call.reads.size(); ++index)
    footprints.push_back(footprintOf(call, Access::Read, index));
  for (size_t index = 0; index < call.writes.size(); ++index)
    footprints.push_back(footprintOf(call, Access::Write, index));
  if (call.kernel == Kernel::Gemm && call.accumulate) {
    footprints.push_back(footprints.back());
    footprints.back().access = Access::Read;
  }
  return footprints;
}

template <typename Enumerate> TileRuns TileRuns::collect(int64_t keys, const Enumerate &enumerate) {
  TileLists<ByteRange> lists(keys, enumerate);
  TileRuns result;
  Runs ranges;
  for (int32_t key = 0; key < keys; ++key) {
    ranges.assign(lists[key].begin(), lists[key].end());
    coalesce(ranges);
    result.runs.insert(result.runs.end(), ranges.begin(), ranges.end());
    result.starts.push_back(result.runs.size());
  }
  return result;
}

TileRuns::TileRuns(const TransferGroup &group, Access access) {
  if (group.transfers.empty())
    return;
  if (access == Access::Read) {
    *this =
        collect(std::ranges::max(group.transfers, {}, &Transfer::sender).sender + 1, [&](auto add) {
          for (const Transfer &transfer : group.transfers)
            add(transfer.sender, sourceOf(transfer));
        });
    return;
  }
  // What one set of tiles receives mostly joins into a few runs, so no multicast is expanded.
  TileRuns bySet = collect(std::ssize(group.receiverStarts) - 1, [&](auto add) {
    for (const Transfer &transfer : group.transfers)
      add(transfer.receivers, destinationOf(transfer));
  });
  *this = collect(std::ranges::max(group.receiverTiles) + 1, [&](auto add) {
    for (int32_t set = 0; set < bySet.tileLimit(); ++set)
      for (ByteRange run : bySet.on(set))
        for (int32_t at = group.receiverStarts[set]; at < group.receiverStarts[set + 1]; ++at)
          add(group.receiverTiles[at], run);
  });
}

Shape relativeAdvance(std::span<const int64_t> a, std::span<const int64_t> b) {
  Shape difference(a.begin(), a.end());
  difference.resize(std::max(a.size(), b.size()));
  for (size_t loop = 0; loop < b.size(); ++loop)
    difference[loop] -= b[loop];
  while (!difference.empty() && difference.back() == 0)
    difference.pop_back();
  return difference;
}

bool advances(std::span<const int64_t> advance) {
  return std::ranges::any_of(advance, [](int64_t stride) { return stride != 0; });
}

} // namespace tilec::schedule
