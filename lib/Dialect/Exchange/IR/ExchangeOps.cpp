#include "tilec/Dialect/Exchange/IR/ExchangeOps.h"

#include "VerifyTimetable.h"

using namespace mlir;

#include "tilec/Dialect/Exchange/IR/dialect-defs.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/Exchange/IR/op-defs.inc"

namespace tilec::exchange {

namespace {

size_t buffersAround(Operation *op) {
  auto function = op->getParentOfType<func::FuncOp>();
  auto table = function ? dyn_cast<BuffersOp>(function.front().front()) : nullptr;
  if (!table)
    fail("must lie in a function that starts with its buffers");
  return table.getBuffers().size();
}

void verifyIndex(int64_t index, size_t count, std::string_view what) {
  if (size_t(index) >= count)
    fail("names {} {}, of {}", what, index, count);
}

void verifyReceiverSets(const TransferGroup &group, const Target &target) {
  const std::vector<int32_t> &starts = group.receiverStarts;
  if (starts.empty() || starts[0] || !llvm::is_sorted(starts) ||
      starts.back() != std::ssize(group.receiverTiles))
    fail("its receiver sets must cover its list of receivers, in order");
  for (int32_t tile : group.receiverTiles)
    verifyIndex(tile, target.totalTiles(), "tile");
  for (int32_t set = 0; set + 1 < std::ssize(starts); ++set)
    if (std::span tiles = group.receiverSet(set);
        std::ranges::adjacent_find(tiles, std::greater_equal()) != tiles.end())
      fail("the tiles of receiver set {} must ascend", set);
}

void verifyTransfer(const Transfer &transfer, const TransferGroup &group, const Target &target) {
  verifyIndex(transfer.sender, target.totalTiles(), "tile");
  verifyIndex(transfer.receivers, group.receiverStarts.size() - 1, "receiver set");
  if (transfer.bytes <= 0 || (transfer.source | transfer.destination | transfer.bytes) % 4)
    fail("a transfer moves whole words, and at least one");
  if (transfer.bytes > target.longestTransfer)
    fail("a transfer moves at most {} bytes, not {}", target.longestTransfer, transfer.bytes);
  if (group.receiversOf(transfer).empty())
    fail("a transfer has at least one receiver");
  if (transfer.paired && target.tiles % 2)
    fail("a paired transfer needs an even number of tiles");
}

} // namespace

void ExchangeDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "tilec/Dialect/Exchange/IR/op-defs.inc"
      >();
}

LogicalResult SectionOp::verify() {
  return diagnose(*this, [&] { tilec::verify(getImage(), *this); });
}

LogicalResult ResidentOp::verify() {
  return diagnose(*this, [&] {
    const Resident &resident = getResident();
    if (resident.offsets.size() != resident.tiles.size())
      fail("needs an offset for each tile");
    size_t tiles = tilesAround(*this);
    for (int32_t tile : resident.tiles)
      verifyIndex(tile, tiles, "tile");
  });
}

LogicalResult BuffersOp::verify() {
  return diagnose(*this, [&] {
    size_t residents = llvm::range_size((*this)->getParentOfType<ModuleOp>().getOps<ResidentOp>());
    for (const Buffer &buffer : getBuffers())
      if (buffer.resident >= 0)
        verifyIndex(buffer.resident, residents, "resident");
  });
}

LogicalResult ComputeOp::verify() {
  return diagnose(*this, [&] { tilec::verify(getCalls(), buffersAround(*this), *this); });
}

LogicalResult PhaseOp::verify() {
  return diagnose(*this, [&] {
    size_t buffers = buffersAround(*this);
    Target target = targetOf((*this)->getParentOfType<ModuleOp>());
    for (const TransferGroup &group : getGroups()) {
      verifyIndex(group.sourceBuffer, buffers, "buffer");
      verifyIndex(group.destinationBuffer, buffers, "buffer");
      verifyReceiverSets(group, target);
      for (const Transfer &transfer : group.transfers)
        verifyTransfer(transfer, group, target);
    }
    verifyTimetable(*this);
  });
}

LogicalResult HostOp::verify() {
  return diagnose(*this, [&] {
    size_t tiles = tilesAround(*this);
    for (const HostGroup &group : getGroups()) {
      verifyIndex(group.buffer, buffersAround(*this), "buffer");
      for (const HostRun &run : group.runs)
        verifyIndex(run.tile, tiles, "tile");
    }
  });
}

} // namespace tilec::exchange
