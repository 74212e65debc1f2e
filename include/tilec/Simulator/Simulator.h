#ifndef TILEC_SIMULATOR_SIMULATOR_H
#define TILEC_SIMULATOR_SIMULATOR_H

#include "tilec/Package/Package.h"
#include "tilec/Support/Tensor.h"

namespace tilec {

class Communicator;

struct SimulatorOptions {
  /// Start each run from garbage memory, and check every rule on every iteration.
  bool check = false;
  /// Pad inputs with zeros up to the next compiled size, and trim the results.
  bool pad = false;
  /// With other processes, each of which simulates some of the chips. Null for all in this one.
  Communicator *communicator = nullptr;
};

struct RunResult {
  /// With the types and shapes of the output ports. Of several processes, only the first has them.
  std::vector<Tensor> outputs;
  /// The index of the program that ran.
  size_t program = 0;
  int64_t cycles = 0, ioCycles = 0;
};

/// The tiles' memories, with a verified package's weights loaded once for any number of runs.
class Simulator {
public:
  /// Throws if the package has no weights, or needs more memory than the host has.
  explicit Simulator(Package package, SimulatorOptions options = {});
  ~Simulator();

  const Executable &executable() const;

  /// Does now what the first run of this program would: prepares its steps, and maps its memory.
  void load(size_t program);

  /// Runs the program that takes inputs of these shapes. An input of another type than its port's
  /// is converted if no integer would change. One run at a time.
  RunResult run(std::span<const Tensor> inputs);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace tilec

#endif // TILEC_SIMULATOR_SIMULATOR_H
