#include "Host.h"

#include "HostMemory.h"
#include "tilec/Formats/StoredTensor.h"
#include "tilec/Kernels/Block.h"
#include "tilec/Simulator/Ports.h"
#include "tilec/Support/Parallel.h"

#include <cstring>
#include <map>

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

/// As the machine converts: f16 saturates, and integers wrap.
Tensor convert(ScalarType type, std::byte *values, ScalarType wanted, Shape shape) {
  using enum ScalarType;
  Tensor result = Tensor::allocate(wanted, std::move(shape));
  int64_t count = result.elements();
  if (count > 0 && type == F32 && wanted != F64) {
    std::vector<float> aligned(count);
    std::memcpy(aligned.data(), values, count * sizeof(float));
    storeFloats(aligned.data(), 0, Block::ofRows(result.data.get(), wanted, 0), 1, count);
  } else if (count > 0 && wanted == F32 && type != F64) {
    loadFloats(Block::ofRows(values, type, 0), result.as<float>(), 0, 1, count);
  } else {
    Instruction conversion{type == I1 ? Opcode::ConvertU : Opcode::Convert, wanted};
    for (int64_t index = 0; index < count; ++index) {
      uint64_t bits = 0;
      std::memcpy(&bits, values + index * sizeOf(type), sizeOf(type));
      bits = evaluate(conversion, {type}, {bits});
      std::memcpy(result.data.get() + index * sizeOf(wanted), &bits, sizeOf(wanted));
    }
  }
  return result;
}

/// Where the first process finds the bytes of each run, once the others have sent theirs.
std::vector<std::byte *> collect(std::span<const GroupRun> runs, const Host &host,
                                 Communicator::Messages &incoming) {
  const Partition &partition = host.partition;
  Communicator::Messages outgoing(partition.ranks);
  Shape offsets;
  incoming.resize(partition.ranks);
  for (auto [group, run] : runs) {
    std::vector<std::byte> &message = incoming[partition.rankOf(run->tile)];
    offsets.push_back(std::ssize(message));
    if (partition.rank == 0 && !partition.isLocal(run->tile)) {
      message.resize(message.size() + run->bytes);
    } else if (partition.rank != 0 && partition.isLocal(run->tile)) {
      const std::byte *bytes = host.memory.at(run->tile, run->address);
      outgoing[0].insert(outgoing[0].end(), bytes, bytes + run->bytes);
    }
  }
  if (partition.ranks > 1)
    partition.communicator->exchange(outgoing, incoming);

  std::vector<std::byte *> starts;
  for (size_t index = 0; index < runs.size() && partition.rank == 0; ++index) {
    const HostRun &run = *runs[index].run;
    starts.push_back(partition.isLocal(run.tile)
                         ? host.memory.at(run.tile, run.address)
                         : incoming[partition.rankOf(run.tile)].data() + offsets[index]);
  }
  return starts;
}

} // namespace

void copyHostBlock(const HostBlock &block, ScalarType type, std::byte *tensor, std::byte *run,
                   Direction direction) {
  if (product(block.counts) == 0)
    return;
  // The last two axes are one call of copyBlock.
  size_t rank = block.counts.size(), outer = rank - std::min<size_t>(rank, 2);
  auto fromEnd = [&](const Shape &values, size_t back, int64_t otherwise) {
    return back <= rank ? values[rank - back] : otherwise;
  };
  Shape position(outer);
  auto side = [&](std::byte *start, int64_t offset, const Shape &strides) {
    int64_t size = sizeOf(type);
    return Block{start + (offset + advanced(std::span(strides).first(outer), position)) * size,
                 type, fromEnd(strides, 2, 0) * size, fromEnd(strides, 1, 1) * size};
  };
  do {
    Block from = side(tensor, block.tensorOffset, block.tensorStrides);
    Block to = side(run, block.runOffset, block.runStrides);
    if (direction == Direction::ToTensor)
      std::swap(from, to);
    copyBlock(from, to, fromEnd(block.counts, 2, 1), fromEnd(block.counts, 1, 1));
  } while (nextPosition(position, block.counts));
}

void Host::send(const HostStep &step, std::span<const Tensor> tensors, std::string_view role,
                std::span<const Port> ports, Gaps gaps) const {
  std::map<std::pair<int32_t, ScalarType>, Tensor> converted;
  for (const HostGroup &group : step.groups) {
    auto [entry, isNew] =
        converted.try_emplace({group.subject, group.type}, tensors[group.subject]);
    Tensor &tensor = entry->second;
    if (isNew && tensor.type != group.type)
      tensor = isFloat(tensor.type)
                   ? convert(tensor.type, tensor.data.get(), group.type, tensor.shape)
                   : coerce(tensor, group.type, describePort(role, ports, group.subject));
  }
  forEachLocalRun(step, partition, [&](const HostGroup &group, const HostRun &run) {
    std::byte *bytes = memory.at(run.tile, run.address);
    std::byte *tensor = converted.at({group.subject, group.type}).data.get();
    if (gaps == Gaps::Zeroed)
      std::memset(bytes, 0, run.bytes);
    for (const HostBlock &block : run.blocks)
      copyHostBlock(block, group.type, tensor, bytes, Direction::ToRun);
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

void Host::receive(const HostStep &step, std::span<const Tensor> tensors) const {
  std::vector<GroupRun> runs = runsOf(step);
  Communicator::Messages incoming;
  std::vector<std::byte *> starts = collect(runs, *this, incoming);
  parallelFor(std::ssize(starts), [&](int64_t index) {
    auto [group, run] = runs[index];
    const Tensor &output = tensors[group->subject];
    Tensor converted;
    if (group->type != output.type)
      converted =
          convert(group->type, starts[index], output.type, {run->bytes / sizeOf(group->type)});
    for (const HostBlock &block : run->blocks)
      copyHostBlock(block, output.type, output.data.get(),
                    converted.data ? converted.data.get() : starts[index], Direction::ToTensor);
  });
}

} // namespace tilec
