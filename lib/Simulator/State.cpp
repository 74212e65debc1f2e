#include "State.h"

#include "tilec/Support/Parallel.h"
#include "tilec/Support/Text.h"

#include <algorithm>
#include <map>

namespace tilec {

State::State(const Host &host, Spills &spills) : host(host), spills(spills) {
  const Executable &executable = host.package.executable;
  for (const StateTensor &tensor : executable.state) {
    HostGroup group{.subject = static_cast<int32_t>(ports.size()), .type = tensor.type};
    if (tensor.spill < 0)
      group.runs = tensor.runs;
    for (HostRun &run : group.runs)
      run.address += executable.residents[tensor.resident].addresses.front();
    layout.groups.push_back(std::move(group));
    ports.push_back(tensor.port);
  }
  std::ranges::copy_if(executable.residents, std::back_inserter(residents), &Resident::isState);
  for (const Resident &resident : residents)
    for (int32_t tile : resident.tiles)
      if (host.partition.isLocal(tile) && resident.bytes > 0)
        pieces.emplace_back(host.memory.at(tile, resident.addresses.front()), resident.bytes);
}

std::byte *State::spilledRunOf(const StateTensor &tensor) const {
  return spills.bytesOf(tensor.spill) + tensor.runs.front().address;
}

std::vector<StoredTensor> State::read() const {
  std::vector<HostArray> values;
  for (const Tensor &tensor : host.allocate(ports, "its state"))
    values.push_back({tensor});
  host.receive(layout, values, {});
  std::vector<StoredTensor> tensors;
  tensors.reserve(values.size());
  for (size_t index = 0; index < values.size(); ++index) {
    if (const StateTensor &tensor = host.package.executable.state[index]; tensor.spill >= 0)
      for (const HostBlock &block : tensor.runs.front().blocks)
        values[index].write(block, 0, tensor.type, spilledRunOf(tensor));
    tensors.push_back({ports[index].name, values[index].tensor});
  }
  return tensors;
}

/// One tensor for each port, of its type.
std::vector<Tensor> State::inOrder(std::span<const StoredTensor> tensors) const {
  std::map<std::string_view, const StoredTensor *> unused;
  for (const StoredTensor &tensor : tensors)
    unused[tensor.name] = &tensor;
  std::vector<Tensor> values;
  for (const Port &port : ports) {
    std::string what = fmt::format("state '{}'", port.name),
                wanted = typeText(port.shape, port.type);
    auto given = unused.extract(port.name);
    if (!given)
      fail("{} is missing; it is {}", what, wanted);
    if (const Tensor &tensor = given.mapped()->tensor; tensor.shape != port.shape)
      fail("{} is given as {}, and the model has {}", what, typeText(tensor.shape, tensor.type),
           wanted);
    values.push_back(coerce(*given.mapped(), port.type, what));
  }
  if (!unused.empty())
    fail("the model has no state '{}'", printable(unused.begin()->first));
  return values;
}

void State::write(std::span<const StoredTensor> tensors) const {
  std::vector<HostArray> values;
  for (const Tensor &tensor : inOrder(tensors))
    values.push_back({.tensor = tensor, .isOnEveryProcess = true});
  const Step step = layout;
  Host::checkFits({&step, 1}, values, "state", ports);
  host.send(layout, values, {}, Gaps::Kept);
  for (size_t index = 0; index < values.size() && host.partition.rank == 0; ++index)
    if (const StateTensor &tensor = host.package.executable.state[index]; tensor.spill >= 0)
      for (const HostBlock &block : tensor.runs.front().blocks)
        values[index].read(block, 0, tensor.type, spilledRunOf(tensor));
}

void State::reset() const {
  for (std::span<std::byte> piece : pieces)
    std::ranges::fill(piece, std::byte{0});
  host.memory.loadResidents(host.package, residents);
  spills.reset();
}

void State::undoOnFailure(const std::function<void()> &run) {
  backup.resize(pieces.size());
  parallelFor(std::ssize(pieces),
              [&](int64_t i) { backup[i].assign(pieces[i].begin(), pieces[i].end()); });
  try {
    spills.undoOnFailure(run);
  } catch (...) {
    for (size_t i = 0; i < pieces.size(); ++i)
      std::ranges::copy(backup[i], pieces[i].begin());
    throw;
  }
}

} // namespace tilec
