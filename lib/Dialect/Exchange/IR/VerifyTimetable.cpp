#include "VerifyTimetable.h"

#include "tilec/Support/Limits.h"
#include "tilec/Timetable/Checker.h"

using namespace mlir;

namespace tilec::exchange {

namespace {

Shape countsAround(Operation *op) {
  Shape counts;
  while ((op = op->getParentOfType<RepeatOp>()))
    counts.insert(counts.begin(), int64_t(cast<RepeatOp>(op).getCount()));
  checkRange("the number of times that it runs", product(counts), 0, limits::executedSteps);
  return counts;
}

/// Where a buffer starts on each tile: -1 where it has no address, or none yet.
Shape basesOf(PhaseOp phase, int32_t number, const Target &target) {
  auto table = cast<BuffersOp>(phase->getParentOfType<func::FuncOp>().front().front());
  const Buffer &buffer = table.getBuffers()[number];
  Shape bases(target.totalTiles(), buffer.resident < 0 ? buffer.address : -1);
  for (auto [index, op] : llvm::enumerate(phase->getParentOfType<ModuleOp>().getOps<ResidentOp>()))
    if (index == buffer.resident)
      for (auto [tile, address] : llvm::zip(op.getResident().tiles, op.getResident().addresses))
        if (size_t(tile) < bases.size())
          bases[tile] = address;
  return bases;
}

/// The group with addresses for its offsets, if every end has one inside the memory.
TransferGroup linkedIfPlaced(PhaseOp phase, const TransferGroup &group, const Target &target) {
  Shape sources = basesOf(phase, group.sourceBuffer, target);
  Shape destinations = basesOf(phase, group.destinationBuffer, target);
  auto place = [&](int32_t &offset, int64_t base) {
    bool isInside = base >= 0 && offset >= 0 && base < target.memoryLimit - offset;
    offset += isInside ? int32_t(base) : 0;
    return isInside;
  };
  TransferGroup linked = group;
  for (Transfer &transfer : linked.transfers)
    if (!place(transfer.source, sources[transfer.sender]) ||
        !place(transfer.destination, destinations[group.receiversOf(transfer).front()]))
      return group;
  linked.sourceBuffer = linked.destinationBuffer = -1;
  return linked;
}

} // namespace

void verifyTimetable(PhaseOp phase) {
  if (llvm::all_of(phase.getGroups(), [](const TransferGroup &group) {
        return group.transfers.empty() || group.transfers.front().start < 0;
      }))
    return;
  Target target = targetOf(phase->getParentOfType<ModuleOp>());
  Shape counts = countsAround(phase);
  std::vector<TransferGroup> groups;
  for (const TransferGroup &group : phase.getGroups()) {
    if (std::max(group.sourceAdvance.size(), group.destinationAdvance.size()) > counts.size())
      fail("advances with more repeats than it lies in");
    groups.push_back(linkedIfPlaced(phase, group, target));
  }
  timetable::check({target, groups, counts});
}

} // namespace tilec::exchange
