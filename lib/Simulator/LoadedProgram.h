#ifndef TILEC_LIB_SIMULATOR_LOADEDPROGRAM_H
#define TILEC_LIB_SIMULATOR_LOADEDPROGRAM_H

#include "Phase.h"
#include "Spills.h"
#include "tilec/Package/Cost.h"

namespace tilec {

/// One program of a package, with each step sorted out by tile and ready to run.
class LoadedProgram {
public:
  LoadedProgram(const Host &host, const Program &program);

  const ProgramCost &cost() const { return modelled; }

  /// `inputs` have their ports' types. Only the first process gets the outputs.
  std::vector<Tensor> run(std::span<const Tensor> inputs, Spills &spills,
                          const std::stop_token &stop);

private:
  /// A phase, a compute step, or a phase and the compute step after it.
  struct Stage {
    std::optional<Phase> phase;
    std::vector<PreparedCall> calls;
    TileLists<int32_t> callsByTile;
    /// Those of this process that receive or compute.
    std::vector<int32_t> tiles;
    bool worthThreads = false;
  };

  std::unique_ptr<Stage> prepareStage(size_t index, const Shape &repeats) const;
  void runStage(const Stage &stage, std::span<const int64_t> iterations,
                const std::stop_token &stop);

  const Host &host;
  const Program &program;
  ProgramCost modelled;
  /// By the index of its first step.
  std::vector<std::unique_ptr<Stage>> stages;
  Mailboxes mail;
};

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_LOADEDPROGRAM_H
