#include "Spills.h"

#include "HostMemory.h"
#include "tilec/Package/HostBlocks.h"
#include "tilec/Package/Spills.h"
#include "tilec/Support/Files.h"

#include <algorithm>
#include <set>

namespace tilec {
namespace {

constexpr int64_t pageElements = 1024;

int64_t bytesOfPort(const Port &port) { return product(port.shape) * sizeOf(port.type); }

} // namespace

Spills::Spills(const Host &host, bool check)
    : host(host), spills(host.package.executable.spills), check(check), state(spills.size()) {
  if (host.partition.rank != 0)
    return;
  requireHostMemory(spilledStateBytes(host.package.executable), "the state that is spilled");
  for (size_t index = 0; index < spills.size(); ++index)
    if (spills[index].isState)
      state[index] = Tensor::allocate(spills[index].type, {spills[index].elements});
  reset();
}

void Spills::reset() const {
  for (size_t index = 0; index < spills.size(); ++index) {
    if (!state[index].data)
      continue;
    std::span<std::byte> bytes(state[index].data.get(), state[index].bytes());
    if (spills[index].section < 0) {
      std::ranges::fill(bytes, std::byte{0});
      continue;
    }
    auto initial = host.package.sections[spills[index].section].first(bytes.size());
    std::ranges::copy(initial, bytes.begin());
    if (host.package.file && !initial.empty())
      host.package.file->release(initial);
  }
}

std::vector<int32_t> Spills::ownSpillsOf(const Program &program) const {
  std::set<int32_t> named;
  for (const Step &step : program.steps)
    if (const auto *move = std::get_if<HostStep>(&step); move && isLoadOrStore(move->purpose))
      for (const HostGroup &group : move->groups)
        if (int32_t spill = group.subject - firstSpillOf(program);
            spill >= 0 && !spills[spill].isState)
          named.insert(spill);
  return {named.begin(), named.end()};
}

void Spills::requireRoomFor(const Program &program) const {
  if (host.partition.rank != 0)
    return;
  std::vector<int32_t> own = ownSpillsOf(program);
  int64_t bytes = 0;
  for (const Port &port : program.outputs)
    bytes = checkedAdd(bytes, bytesOfPort(port));
  for (int32_t spill : own)
    bytes = checkedAdd(bytes, bytesOfPort(portOf(spills[spill])));
  requireHostMemory(bytes, own.empty() ? "its results" : "its results and spilled values");
}

std::vector<HostArray> Spills::arraysFor(const Program &program,
                                         std::span<const Tensor> inputs) const {
  std::vector<HostArray> arrays(firstSpillOf(program) + spills.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    arrays[index] = {.tensor = inputs[index], .isOnEveryProcess = true};
    if (inputs[index].shape != program.inputs[index].shape)
      arrays[index].paddedShape = program.inputs[index].shape;
  }
  if (host.partition.rank != 0)
    return arrays;

  requireRoomFor(program);
  auto next = arrays.begin() + std::ssize(inputs);
  for (const Tensor &output : host.allocate(program.outputs, "its results"))
    (next++)->tensor = output;
  for (size_t index = 0; index < spills.size(); ++index)
    next[static_cast<ptrdiff_t>(index)].tensor = state[index];
  for (int32_t spill : ownSpillsOf(program)) {
    const Port port = portOf(spills[spill]);
    Tensor &tensor = next[spill].tensor = host.allocate({&port, 1}, "a spilled value").front();
    if (check)
      writeGarbage({tensor.data.get(), static_cast<size_t>(tensor.bytes())}, 0);
  }
  return arrays;
}

void Spills::undoOnFailure(const std::function<void()> &run) {
  keptPages.emplace();
  try {
    run();
  } catch (...) {
    for (const auto &[page, bytes] : *keptPages)
      std::ranges::copy(bytes, page);
    keptPages.reset();
    throw;
  }
  keptPages.reset();
}

void Spills::keepPages(const Tensor &spill, const ByteRange &elements) {
  auto at = [&](int64_t element) {
    return spill.data.get() + std::min(element, spill.elements()) * sizeOf(spill.type);
  };
  for (int64_t first = elements.begin / pageElements * pageElements; first < elements.end;
       first += pageElements)
    keptPages->try_emplace(at(first), at(first), at(first + pageElements));
}

void Spills::noteStore(const Program &program, const HostStep &store,
                       std::span<const int64_t> iterations) {
  for (const HostGroup &group : store.groups) {
    int32_t spill = group.subject - firstSpillOf(program);
    if (!keptPages || spill < 0 || !state[spill].data)
      continue;
    int64_t distance = advanced(group.sectionAdvance, iterations);
    auto keepIfDense = [&](const HostBlock &part) {
      ByteRange range = tensorRangeOf(part);
      if (range.size() > std::max(pageElements, product(part.counts)))
        return false;
      keepPages(state[spill], {range.begin + distance, range.end + distance});
      return true;
    };
    for (const HostRun &run : group.runs)
      for (const HostBlock &block : run.blocks)
        splitUntil(block, keepIfDense);
  }
}

} // namespace tilec
