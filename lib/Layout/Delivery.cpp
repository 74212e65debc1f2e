#include "Delivery.h"

#include "tilec/Layout/LocalCopy.h"
#include "tilec/Target/Timing.h"

#include <algorithm>

namespace tilec {

namespace {

/// Whole words copy far more quickly, so a run that starts on one leaves its end to a second copy.
std::vector<Nest> inQuickestCopies(Nest nest) {
  Nest head = nest, tail = nest;
  head.runBytes = nest.runBytes / 4 * 4;
  tail.runBytes -= head.runBytes;
  tail.source += head.runBytes;
  tail.destination += head.runBytes;
  if (head.runBytes && tail.runBytes && copyCycles(head) + copyCycles(tail) < copyCycles(nest))
    return {std::move(head), std::move(tail)};
  return {std::move(nest)};
}

/// Sends the stretches of the source that cover a nest, and copies the nest out of them.
Shipment land(const Nest &nest, int64_t landingOffset) {
  Nest unpack = nest;
  std::ranges::sort(unpack.loops, {}, [](const CopyLoop &loop) { return std::abs(loop.source); });

  // Sending a small gap is cheaper than starting another transfer, and a step that is no whole
  // word leaves no choice.
  int64_t low = nest.source, high = nest.source + nest.runBytes, forced = 0;
  for (const CopyLoop &loop : unpack.loops)
    if (!loop.point && loop.source % 4)
      forced = std::abs(loop.source);
  // The more runs there are, the more their table entries matter.
  int64_t smallGap = nest.runs() > 1024 ? 32 : 16;
  std::vector<CopyLoop *> apart;
  for (CopyLoop &loop : unpack.loops) {
    if (loop.point || std::abs(loop.source) > std::max(forced, high - low + smallGap))
      apart.push_back(&loop);
    else
      (loop.source < 0 ? low : high) += loop.source * (loop.count - 1);
  }
  low = low / 4 * 4;

  Nest transfers{nest.point, low, landingOffset, roundUp(high - low, 4)};
  // Keeping the destination's order lets the loops of the copy merge.
  std::ranges::sort(apart, {}, &CopyLoop::destination);
  int64_t pitch = roundUp(transfers.runBytes, 8);
  for (CopyLoop *loop : apart) {
    transfers.loops.push_back({loop->count, loop->point, loop->source, pitch});
    *loop = {loop->count, 0, pitch, loop->destination};
    pitch *= loop->count;
  }
  unpack.source = landingOffset + nest.source - low;
  unpack.coalesce();
  return {std::move(transfers), inQuickestCopies(std::move(unpack))};
}

/// A loop may step through senders and through a misaligned offset at once; `land` cannot.
void separateMisalignedSenders(std::vector<Nest> &nests) {
  for (size_t i = 0; i < nests.size(); ++i)
    for (size_t l = 0; l < nests[i].loops.size(); ++l) {
      CopyLoop loop = nests[i].loops[l];
      if (!loop.point || loop.source % 4 == 0)
        continue;
      nests[i].loops[l] = {1, 0, 0, loop.destination};
      for (int64_t step = 1; step < loop.count; ++step) {
        Nest next = nests[i];
        next.point += step * loop.point;
        next.source += step * loop.source;
        next.destination += step * loop.destination;
        nests.push_back(std::move(next));
      }
    }
}

/// In cycles. Runs are charged for their table entries too, the more so the more there are.
int64_t burden(const Nest &transfers, const Target &target) {
  int64_t runs = transfers.runs();
  return withScatterIdling(runs * timing::transferLength(target, transfers.runBytes, false)) +
         runs * (6 + runs / 64);
}

} // namespace

int64_t longestRun(const Move &move, const Target &target) {
  constexpr int64_t piecesOfAShard = 24, leastPiece = 512, smallShard = 4096;
  int64_t bytes = move.destination.bytes();
  if (bytes <= smallShard || !move.destination.replicas.empty())
    return target.longestTransfer;
  return std::min(std::max(leastPiece, roundUp(bytes / piecesOfAShard, 8)), target.longestTransfer);
}

Shard typicalShard(const Move &move) {
  const Layout &to = move.destination;
  Shard typical{Shape(to.axes.size()), 0};
  for (size_t axis = 0; axis < to.axes.size(); ++axis) {
    const AxisLayout &cut = to.axes[axis];
    int64_t start = move.offsets.empty() ? 0 : move.offsets[axis], first = start / cut.block;
    int64_t last = std::min((start + product(move.view.digits[axis]) - 1) / cut.block, cut.parts());
    typical.parts[axis] =
        last - first < 2 ? first : std::min(first + ((last - first - 1) / 2 | 1), last - 1);
    typical.point += typical.parts[axis] * cut.pointStride;
  }
  return typical;
}

ShardDelivery planDelivery(const Move &move, const Shard &shard, const Target &target,
                           bool copiesOwn) {
  Contents contents = contentsOf(move, shard);
  ShardDelivery delivery;
  delivery.inPlace = isInPlace(move, shard, contents, target);
  delivery.padding = std::move(contents.padding);
  delivery.overrun = std::move(contents.overrun);
  separateMisalignedSenders(contents.nests);

  int32_t tile = move.destination.tileOf(shard.point, target);
  for (Nest &nest : contents.nests) {
    bool direct = nest.isAligned(4);
    if ((copiesOwn || !direct) && move.destination.replicas.empty() &&
        move.source.tileOf(nest.point, target) == tile &&
        std::ranges::none_of(nest.loops, &CopyLoop::point)) {
      std::ranges::move(inQuickestCopies(std::move(nest)),
                        std::back_inserter(delivery.localCopies));
      continue;
    }
    if (!direct || nest.runs() > 16) {
      Shipment landed = land(nest, delivery.landingBytes);
      if (!direct ||
          burden(landed.transfers, target) + copyCycles(landed.unpack[0]) < burden(nest, target)) {
        delivery.landingBytes += landed.transfers.runs() * roundUp(landed.transfers.runBytes, 8);
        delivery.shipments.push_back(std::move(landed));
        continue;
      }
    }
    delivery.shipments.push_back({std::move(nest), {}});
  }
  return delivery;
}

} // namespace tilec
