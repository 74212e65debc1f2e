#include "tilec/Package/Walk.h"

#include "tilec/Support/Limits.h"
#include "tilec/Support/Text.h"

#include <algorithm>
#include <numeric>

namespace tilec {

std::vector<Shape> enclosingRepeats(const Program &program) {
  std::vector<Shape> result;
  Shape counts;
  for (const Step &step : program.steps) {
    size_t index = result.size();
    result.push_back(counts);
    if (const auto *repeat = std::get_if<RepeatStep>(&step)) {
      if (repeat->count < 1 || repeat->count > limits::executedSteps)
        fail("step {}: a repeat's count is {}, and must be from 1 to {}", index, repeat->count,
             withCommas(limits::executedSteps));
      if (std::ssize(counts) == limits::repeatDepth)
        fail("step {}: repeats nest deeper than the limit of {}", index, limits::repeatDepth);
      counts.push_back(repeat->count);
    } else if (std::holds_alternative<EndStep>(step)) {
      if (counts.empty())
        fail("step {}: an end without a repeat", index);
      counts.pop_back();
    }
  }
  if (!counts.empty())
    fail("a repeat has no end");
  return result;
}

void forEachExecutedStep(const Program &program,
                         const std::function<void(size_t, std::span<const int64_t>)> &visit) {
  Shape iterations;
  std::vector<size_t> repeats;
  for (size_t index = 0; index < program.steps.size(); ++index) {
    const Step &step = program.steps[index];
    if (std::holds_alternative<RepeatStep>(step)) {
      repeats.push_back(index);
      iterations.push_back(0);
    } else if (!std::holds_alternative<EndStep>(step)) {
      visit(index, iterations);
    } else if (++iterations.back() < std::get<RepeatStep>(program.steps[repeats.back()]).count) {
      index = repeats.back();
    } else {
      repeats.pop_back();
      iterations.pop_back();
    }
  }
}

const ByteRange *findOverlap(std::span<const ByteRange> ranges, const ByteRange &range) {
  auto found = std::ranges::upper_bound(ranges, range.begin, {}, &ByteRange::end);
  return found != ranges.end() && found->begin < range.end ? &*found : nullptr;
}

Deliveries::Deliveries(const ExchangeStep &step) {
  for (const TransferGroup &group : step.groups)
    add(group);
}

void Deliveries::add(const TransferGroup &group) {
  std::span<const Transfer> transfers = group.transfers;
  if (!std::ranges::is_sorted(transfers, {}, &Transfer::receivers)) {
    std::vector<size_t> next(group.receiverStarts.size());
    for (const Transfer &transfer : transfers)
      ++next[transfer.receivers + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::vector<Transfer> &copy = sorted.emplace_back(transfers.size());
    for (const Transfer &transfer : transfers)
      copy[next[transfer.receivers]++] = transfer;
    transfers = copy;
  }
  for (size_t first = 0, last = 0; first < transfers.size(); first = last) {
    while (last < transfers.size() && transfers[last].receivers == transfers[first].receivers)
      ++last;
    deliveries.push_back(
        {&group, group.receiversOf(transfers[first]), transfers.subspan(first, last - first)});
  }
}

TileLists<ByteRange> residentRanges(const Executable &executable, bool withState) {
  TileLists<ByteRange> ranges(executable.target.totalTiles(), [&](const auto &add) {
    for (const Resident &resident : executable.residents)
      if (resident.bytes > 0 && (withState || !resident.isState))
        for (size_t piece = 0; piece < resident.tiles.size(); ++piece)
          add(resident.tiles[piece],
              ByteRange{resident.addresses[piece], resident.addresses[piece] + resident.bytes});
  });
  for (int32_t tile : ranges.tiles())
    std::ranges::sort(ranges[tile], {}, &ByteRange::begin);
  return ranges;
}

TileLists<int32_t> deliveriesByReceiver(const Target &target, const Deliveries &deliveries) {
  return {target.totalTiles(), [&](const auto &add) {
            for (int32_t index = 0; index < std::ssize(deliveries); ++index)
              for (int32_t tile : deliveries[index].tiles)
                add(tile, index);
          }};
}

} // namespace tilec
