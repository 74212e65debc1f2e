#include "Host.h"

#include "HostMemory.h"
#include "tilec/Simulator/Ports.h"
#include "tilec/Support/Parallel.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <unordered_map>

namespace tilec {
namespace {

struct GroupRun {
  const HostGroup *group = nullptr;
  const HostRun *run = nullptr;
};

std::vector<GroupRun> runsOf(const HostStep &step) {
  std::vector<GroupRun> runs;
  for (const HostGroup &group : step.groups)
    for (const HostRun &run : group.runs)
      if (run.bytes > 0)
        runs.push_back({&group, &run});
  return runs;
}

/// Calls `body` for this process's runs: tiles in parallel, and each tile's in order.
void forEachLocalRun(const HostStep &step, const Partition &partition,
                     const std::function<void(const HostGroup &, const HostRun &)> &body) {
  std::vector<GroupRun> runs = runsOf(step);
  const TileLists<GroupRun> byTile(partition.end, [&](const auto &add) {
    for (const GroupRun &one : runs)
      if (partition.isLocal(one.run->tile))
        add(one.run->tile, one);
  });
  parallelFor(std::ssize(byTile.tiles()), [&](int64_t index) {
    for (auto [group, run] : byTile[byTile.tiles()[index]])
      body(*group, *run);
  });
}

enum class Message : uint8_t { ToFirst, FromFirst };

/// Runs of other processes' tiles, end to end in one message between each of those and the first.
class Parcels {
public:
  explicit Parcels(const Partition &partition) : partition(partition), messages(partition.ranks) {}

  /// Makes room for the run, if it is this process's to send or receive.
  void add(const HostRun &run) {
    int owner = partition.rankOf(run.tile);
    if (owner == 0 || (partition.rank != 0 && partition.rank != owner))
      return;
    std::vector<std::byte> &message = messageOf(run);
    offsets[&run] = message.size();
    message.resize(message.size() + run.bytes);
  }
  /// Null if the run has no room.
  std::byte *find(const HostRun &run) {
    auto found = offsets.find(&run);
    return found == offsets.end() ? nullptr : &messageOf(run)[found->second];
  }
  /// Every process must call this.
  void deliver(Message direction) {
    if (partition.ranks == 1)
      return;
    Communicator::Messages none(partition.ranks);
    if ((partition.rank == 0) == (direction == Message::FromFirst))
      partition.communicator->exchange(messages, none);
    else
      partition.communicator->exchange(none, messages);
  }

private:
  std::vector<std::byte> &messageOf(const HostRun &run) {
    return messages[partition.rank == 0 ? partition.rankOf(run.tile) : 0];
  }

  const Partition &partition;
  Communicator::Messages messages;
  std::unordered_map<const HostRun *, size_t> offsets;
};

} // namespace

void Host::checkFits(std::span<const Step> steps, std::span<const HostArray> arrays,
                     std::string_view role, std::span<const Port> ports) {
  std::set<std::pair<int32_t, ScalarType>> uses;
  for (const Step &step : steps)
    if (const auto *host = std::get_if<HostStep>(&step);
        host && (host->purpose == Purpose::Input || host->purpose == Purpose::Load))
      for (const HostGroup &group : host->groups)
        if (group.subject < std::ssize(ports))
          uses.emplace(group.subject, group.type);
  for (auto [subject, type] : uses)
    arrays[subject].checkFits(type, describePort(role, ports, subject));
}

void Host::send(const HostStep &step, std::span<const HostArray> arrays,
                std::span<const int64_t> iterations, Gaps gaps) const {
  auto read = [&](const HostGroup &group, const HostRun &run, std::byte *bytes) {
    if (gaps == Gaps::Zeroed)
      std::memset(bytes, 0, run.bytes);
    for (const HostBlock &block : run.blocks)
      arrays[group.subject].read(block, advanced(group.sectionAdvance, iterations), group.type,
                                 bytes);
  };
  std::vector<GroupRun> fromFirst = partition.ranks > 1 ? runsOf(step) : std::vector<GroupRun>();
  std::erase_if(fromFirst,
                [&](const GroupRun &one) { return arrays[one.group->subject].isOnEveryProcess; });
  Parcels parcels(partition);
  for (const GroupRun &one : fromFirst)
    parcels.add(*one.run);
  if (partition.rank == 0)
    parallelFor(std::ssize(fromFirst), [&](int64_t index) {
      if (std::byte *bytes = parcels.find(*fromFirst[index].run))
        read(*fromFirst[index].group, *fromFirst[index].run, bytes);
    });
  if (!fromFirst.empty())
    parcels.deliver(Message::FromFirst);

  forEachLocalRun(step, partition, [&](const HostGroup &group, const HostRun &run) {
    std::byte *bytes = memory.at(run.tile, run.address);
    if (const std::byte *received = parcels.find(run))
      std::memcpy(bytes, received, run.bytes);
    else
      read(group, run, bytes);
  });
}

void Host::stream(const HostStep &step, std::span<const int64_t> iterations) const {
  forEachLocalRun(step, partition, [&](const HostGroup &group, const HostRun &run) {
    int64_t offset = run.sectionOffset + advanced(group.sectionAdvance, iterations);
    std::memcpy(memory.at(run.tile, run.address), &package.sections[group.subject][offset],
                run.bytes);
  });
}

std::vector<Tensor> Host::allocate(std::span<const Port> ports, std::string_view purpose) const {
  std::vector<Tensor> tensors;
  if (partition.rank != 0)
    return tensors;
  int64_t bytes = 0;
  for (const Port &port : ports)
    bytes = checkedAdd(bytes, product(port.shape) * sizeOf(port.type));
  requireHostMemory(bytes, purpose);
  for (const Port &port : ports) {
    tensors.push_back(Tensor::allocate(port.type, port.shape));
    std::memset(tensors.back().data.get(), 0, tensors.back().bytes());
  }
  return tensors;
}

void Host::receive(const HostStep &step, std::span<const HostArray> arrays,
                   std::span<const int64_t> iterations) const {
  std::vector<GroupRun> runs = runsOf(step);
  Parcels parcels(partition);
  for (auto [group, run] : runs) {
    parcels.add(*run);
    if (partition.rank != 0 && partition.isLocal(run->tile))
      std::memcpy(parcels.find(*run), memory.at(run->tile, run->address), run->bytes);
  }
  parcels.deliver(Message::ToFirst);
  if (partition.rank != 0)
    return;
  parallelFor(std::ssize(runs), [&](int64_t index) {
    auto [group, run] = runs[index];
    std::byte *bytes =
        partition.isLocal(run->tile) ? memory.at(run->tile, run->address) : parcels.find(*run);
    for (const HostBlock &block : run->blocks)
      arrays[group->subject].write(block, advanced(group->sectionAdvance, iterations), group->type,
                                   bytes);
  });
}

} // namespace tilec
