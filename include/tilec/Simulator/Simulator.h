#ifndef TILEC_SIMULATOR_SIMULATOR_H
#define TILEC_SIMULATOR_SIMULATOR_H

#include "tilec/Formats/StoredTensor.h"
#include "tilec/Package/Package.h"

#include <stop_token>

/// Runs a package from its bytes alone. Each tile has a memory, a phase copies bytes between the
/// memories, and a call runs the host's version of its kernel on one of them. The simulator keeps
/// no time of its own: no cost depends on data, so the cycles are those of Package/Cost.h.
///
/// Weights are loaded once. State is loaded once too, and then holds what the last run left.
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

struct RunOptions {
  /// May be empty if the package has only one.
  std::string entry;
  /// Lets another thread end the run. It then throws, and the state is as it was before.
  std::stop_token stop;
};

struct RunResult {
  /// With the types and shapes of the output ports. Of several processes, only the first has them.
  std::vector<Tensor> outputs;
  /// The index of the program that ran.
  size_t program = 0;
  int64_t cycles = 0, ioCycles = 0, spilledBytes = 0;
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

  /// Runs the entry's program that takes inputs of these shapes. An input of another type than its
  /// port's is converted if no integer would change. One run at a time.
  RunResult run(std::span<const Tensor> inputs, const RunOptions &options = {});

  /// Copies of the state tensors, with their declared names, types and shapes. Every process must
  /// call this, and only the first gets them.
  std::vector<StoredTensor> state() const;
  /// Sets all of the state. If a tensor is missing, extra or misshapen, this throws and names it,
  /// and nothing has changed.
  void loadState(std::span<const StoredTensor> tensors);
  /// Gives the state its initial values.
  void reset();

private:
  struct Machine;
  std::unique_ptr<Machine> machine;
};

} // namespace tilec

#endif // TILEC_SIMULATOR_SIMULATOR_H
