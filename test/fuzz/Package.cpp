#include "Fuzz.h"

#include "tilec/Package/Cost.h"
#include "tilec/Simulator/Simulator.h"
#include "tilec/Support/Parallel.h"

#include <algorithm>

namespace tilec {

/// A valid package may take hours and gigabytes. Such a one is only loaded and timed.
static bool isQuick(const Executable &executable, const Program &program) {
  ProgramCost cost = costOf(executable.target, program);
  auto isSmall = [](const Port &port) { return product(port.shape) <= 1 << 18; };
  return cost.cycles <= 500'000 && executable.target.totalTiles() <= 64 &&
         executable.target.memoryLimit <= 1 << 22 && std::ranges::all_of(program.inputs, isSmall) &&
         std::ranges::all_of(program.outputs, isSmall);
}

static std::vector<Tensor> zerosFor(const Program &program) {
  std::vector<Tensor> inputs;
  for (const Port &port : program.inputs) {
    const Tensor &tensor = inputs.emplace_back(Tensor::allocate(port.type, port.shape));
    std::fill_n(tensor.data.get(), tensor.bytes(), std::byte{0});
  }
  return inputs;
}

void fuzz(FuzzInput input) {
  setThreads(1);
  // Without good checksums no mutation would get past them.
  std::vector<std::byte> bytes(input.bytes.begin(), input.bytes.end());
  resealPackage(bytes);
  unlessRefused([&] {
    Package package = parsePackage(bytes, "x");
    const Executable &executable = package.executable;
    if (!std::ranges::all_of(executable.programs,
                             [&](const Program &program) { return isQuick(executable, program); }))
      return RunResult();
    Simulator simulator(package, {.check = true});
    RunResult result;
    for (const Program &program : executable.programs)
      result = simulator.run(zerosFor(program), {.entry = program.entry});
    return result;
  });
}

} // namespace tilec
