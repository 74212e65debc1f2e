#include "Copies.h"

#include "tilec/Package/HostBlocks.h"
#include "tilec/Package/Spills.h"
#include "tilec/Package/Walk.h"
#include "tilec/Schedule/Allocate.h"
#include "tilec/Schedule/Chips.h"
#include "tilec/Support/Parallel.h"

#include <algorithm>
#include <utility>

using namespace tilec::schedule;

namespace tilec {
namespace {

/// What of the blocks lies in the first `elements` of the tensor, moved `distance` along it.
std::vector<HostBlock> clipAndMove(std::span<const HostBlock> blocks, int64_t elements,
                                   int64_t distance) {
  std::vector<HostBlock> kept;
  for (const HostBlock &block : blocks)
    splitUntil(block, [&](const HostBlock &part) {
      ByteRange range = tensorRangeOf(part);
      if (range.end <= elements)
        kept.emplace_back(part).tensorOffset += distance;
      return range.end <= elements || range.begin >= elements;
    });
  return kept;
}

/// Replicates one program. The executable still has the chips and the spills of one replica.
class Replicator {
public:
  Replicator(const Executable &executable, Program &program, int64_t replicas, int64_t batch)
      : executable(executable), program(program), replicas(replicas), batch(batch),
        share(ceilDiv(batch, replicas)), tiles(executable.target.totalTiles()) {}

  void check() const {
    checkRange("a batch", batch, 1, INT32_MAX);
    for (const auto *ports : {&program.inputs, &program.outputs})
      for (const Port &port : *ports)
        if (port.shape.empty() || port.shape[0] % share != 0)
          fail("the first axis of '{}' does not hold a batch of {}", port.name, share);
    for (const Step &step : program.steps)
      if (const auto *host = std::get_if<HostStep>(&step); host && isLoadOrStore(host->purpose))
        for (const HostGroup &group : host->groups)
          if (group.subject < firstSpillOf(program) && batch % replicas != 0)
            fail("'{}' stays on the host, and {} replicas do not divide its batch of {}",
                 subjectOf(executable, program, group.subject).name, replicas, batch);
  }

  void run() {
    parallelFor(std::ssize(program.steps), [&](int64_t index) {
      std::visit([&](auto &step) { replicate(step); }, program.steps[index]);
    });
    for (auto *ports : {&program.inputs, &program.outputs})
      for (Port &port : *ports)
        port.shape[0] = port.shape[0] / share * batch;
    for (Buffer &buffer : program.buffers)
      buffer.tiles *= replicas;
    for (OperationInfo &operation : program.operations)
      operation.multiplyAdds =
          static_cast<int64_t>(__int128{operation.multiplyAdds} * batch / share);
  }

private:
  void replicate(ComputeStep &step) const {
    for (TileCall &call : step.calls) {
      const std::vector<int32_t> first = call.tiles;
      for (int64_t replica = 1; replica < replicas; ++replica)
        appendTiles(call.tiles, first, replica * tiles);
    }
  }

  void replicate(ExchangeStep &step) const {
    for (TransferGroup &group : step.groups) {
      const TransferGroup first = std::exchange(group, emptyLike(group));
      group.transfers.reserve(first.transfers.size() * replicas);
      group.receiverTiles.reserve(first.receiverTiles.size() * replicas);
      for (int64_t replica = 0; replica < replicas; ++replica)
        appendTransfers(group, first, replica * tiles);
    }
  }

  void replicate(HostStep &step) const {
    for (HostGroup &group : step.groups) {
      const std::vector<HostRun> first = std::exchange(group.runs, {});
      for (int64_t replica = 0; replica < replicas; ++replica) {
        auto [distance, elements] = partOf(step.purpose, group.subject, replica);
        for (const HostRun &run : first) {
          HostRun copy = {static_cast<int32_t>(run.tile + replica * tiles), run.address, run.bytes,
                          clipAndMove(run.blocks, elements, distance), run.sectionOffset};
          if (!copy.blocks.empty() || !readsTiles(step.purpose))
            group.runs.push_back(std::move(copy));
        }
      }
    }
  }

  void replicate(RepeatStep &) const {}
  void replicate(EndStep &) const {}

  /// Where the replica's part of an array starts, and how many of its elements exist.
  std::pair<int64_t, int64_t> partOf(Purpose purpose, int32_t subject, int64_t replica) const {
    if (purpose == Purpose::Stream)
      return {};
    if (purpose == Purpose::Output)
      subject += static_cast<int32_t>(program.inputs.size());
    int64_t elements = product(subjectOf(executable, program, subject).shape);
    int64_t items = std::clamp<int64_t>(batch - replica * share, 0, share);
    return {replica * elements,
            subject < firstSpillOf(program) ? elements / share * items : elements};
  }

  const Executable &executable;
  Program &program;
  /// `share` is the items that each replica was planned for.
  int64_t replicas, batch, share, tiles;
};

void replicateResident(Resident &resident, int64_t replicas, int64_t tiles) {
  const Resident first = resident;
  for (int64_t replica = 1; replica < replicas; ++replica) {
    appendTiles(resident.tiles, first.tiles, replica * tiles);
    std::ranges::copy(first.offsets, std::back_inserter(resident.offsets));
    std::ranges::copy(first.addresses, std::back_inserter(resident.addresses));
  }
}

} // namespace

void replicate(Executable &executable, int64_t replicas, int64_t chips, const Shape &batches) {
  Target whole = executable.target;
  whole.chips = chips;
  verify(whole);
  checkRange("the number of replicas", replicas, 1, chips / executable.target.chips);
  std::vector<Replicator> replicators;
  if (replicas > 1) {
    if (std::ranges::any_of(executable.residents, &Resident::isState) ||
        std::ranges::any_of(executable.spills, &Spill::isState))
      fail("{} replicas cannot share the model's state", replicas);
    if (batches.size() != executable.programs.size())
      fail("there are {} programs, and {} batches", executable.programs.size(), batches.size());
    for (size_t index = 0; index < batches.size(); ++index)
      replicators.emplace_back(executable, executable.programs[index], replicas, batches[index])
          .check();
  }
  if (dropPairing(executable, chips) && !allocate(executable).fits)
    fail("the program no longer fits once its transfers are unpaired");

  std::ranges::for_each(replicators, &Replicator::run);
  for (Resident &resident : executable.residents)
    replicateResident(resident, replicas, executable.target.totalTiles());
  for (Spill &spill : executable.spills)
    spill.elements = checkedMul(spill.elements, replicas);
  executable.target = whole;
}

} // namespace tilec
