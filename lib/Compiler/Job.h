#ifndef TILEC_LIB_COMPILER_JOB_H
#define TILEC_LIB_COMPILER_JOB_H

#include "Pipeline.h"
#include "mlir/Support/Timing.h"
#include "tilec/Formats/WeightStore.h"
#include "tilec/Support/Stopwatch.h"

namespace tilec {

using Module = mlir::OwningOpRef<mlir::ModuleOp>;
using Samples = std::vector<std::vector<Tensor>>;

/// One compilation, and what its stages share.
struct Job {
  explicit Job(CompileOptions options);

  /// Runs a stage under its name, for the log, the progress line and `--stats`. The time of a stage
  /// inside it does not count twice.
  void stage(const std::string &name, llvm::function_ref<void()> run);

  CompileOptions options;
  mlir::MLIRContext context;
  /// The file that errors name.
  std::string source = options.model;
  std::optional<WeightStore> weights;
  PlanFile plan;
  /// For `--verify`: the largest program as written, and at its precision.
  Module asWritten, asCompiled;
  Samples samplesToVerify;

  Stopwatch clock;
  std::vector<std::pair<std::string, double>> seconds;
  /// Whether this job only tries a remedy, and so logs nothing.
  bool isTrial = false;
  /// For `--mlir-timing`.
  mlir::DefaultTimingManager timing;
  mlir::TimingScope rootTimer;

  const WeightStore *weightStore() const { return weights ? &*weights : nullptr; }
};

/// A plan taken down to addresses, or as far as `--emit` asks.
struct Lowered : Findings {
  /// Holds the constant expressions, and the programs at the level that is to be printed.
  Module module;
};

// Loading.cpp
Module parseModel(Job &job);
Level levelOf(mlir::ModuleOp module);
std::string weightsPathOf(const CompileOptions &options);
/// Opens the weights, and checks that each one that the module reads is there.
void openWeights(Job &job, mlir::ModuleOp module);

// Samples.cpp

/// From DIR/input_N.npy, or each DIR/K/. Each must suit one of the entry's programs.
Samples loadSamples(const std::string &folder, mlir::ModuleOp module, const std::string &entry);
/// The entry's program whose inputs have the sample's shapes, or null.
mlir::func::FuncOp programFor(const std::vector<Tensor> &sample, mlir::ModuleOp module,
                              const std::string &entry);
inline std::string firstEntryOf(mlir::ModuleOp module) {
  return interfaceOf(programsOf(module)[0]).entry;
}

// Driver.cpp

/// From any level, as far as the options ask. It returns even if the model does not fit.
Lowered runPipeline(Job &job);

// DoesNotFit.cpp
Error explainOverflow(const Job &job, const Lowered &lowered);

// Reports.cpp

/// Writes `--stats` and `--report`. `failure` is null if the model fits.
void writeReports(const Job &job, const Lowered &lowered, const Error *failure);

// Summary.cpp

void printSummary(const Job &job, const Lowered &lowered);

// Verification.cpp
/// Prints how far each operation and result is from the model as written.
void verifyNumbers(Job &job);

} // namespace tilec

#endif // TILEC_LIB_COMPILER_JOB_H
