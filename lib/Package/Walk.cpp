#include "tilec/Package/Walk.h"

#include "tilec/Package/Repeats.h"

#include <algorithm>
#include <numeric>

namespace tilec {

void forEachExecutedStep(const Program &program,
                         const std::function<void(size_t, std::span<const int64_t>)> &visit) {
  Shape iterations, counts;
  std::vector<size_t> repeats;
  // How many of the open repeats are passed over, since the outermost of them has the count 0.
  int64_t skipped = 0;
  for (size_t index = 0; index < program.steps.size(); ++index) {
    const auto *repeat = std::get_if<RepeatStep>(&program.steps[index]);
    bool isEnd = std::holds_alternative<EndStep>(program.steps[index]);
    if (skipped > 0 || (repeat && countAt(*repeat, iterations) == 0)) {
      skipped += (repeat != nullptr) - isEnd;
    } else if (repeat) {
      repeats.push_back(index);
      counts.push_back(countAt(*repeat, iterations));
      iterations.push_back(0);
    } else if (!isEnd) {
      visit(index, iterations);
    } else if (++iterations.back() < counts.back()) {
      index = repeats.back();
    } else {
      repeats.pop_back();
      counts.pop_back();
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
