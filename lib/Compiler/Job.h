#ifndef TILEC_LIB_COMPILER_JOB_H
#define TILEC_LIB_COMPILER_JOB_H

#include "tilec/Compiler/Compiler.h"
#include "tilec/Conversion/GraphToMid.h"
#include "tilec/Dialect/Exchange/IR/ExchangeOps.h"
#include "tilec/Formats/WeightStore.h"
#include "tilec/Schedule/Allocate.h"
#include "tilec/Schedule/Consolidate.h"
#include "tilec/Support/Stopwatch.h"

#include <deque>

namespace tilec {

using Module = mlir::OwningOpRef<mlir::ModuleOp>;
using Samples = std::vector<std::vector<Tensor>>;

/// One compilation, and what its stages share.
struct Job {
  explicit Job(CompileOptions options);

  /// Runs a stage under its name, for the log, the progress line and `--stats`.
  void stage(const std::string &name, llvm::function_ref<void()> run);
  /// Throws the first error unless the module verifies.
  void verify(mlir::ModuleOp module);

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

  const WeightStore *weightStore() const { return weights ? &*weights : nullptr; }
};

/// A plan taken down to addresses, or as far as `--emit` asks.
struct Lowered {
  /// Holds the constant expressions, and until `image` is made, the programs.
  Module module;
  std::optional<exchange::Image> image;
  MemoryUse memory;
  ConsolidationSummary consolidation;
  std::string audit;
  PlanFile plan;
  /// For a plan too far from fitting to be worth lowering: what the planner says of its peak.
  std::optional<OperationInfo> crowdedOperation;
  std::vector<Buffer> crowd;
};

// Frameworks.cpp
/// Runs `tilec-import` on an ONNX or PyTorch file, and points the options at what it writes, which
/// lasts as long as this does. Any other file is left as it is.
class ImportedModel {
public:
  explicit ImportedModel(CompileOptions &options);
  ImportedModel(const ImportedModel &) = delete;
  ~ImportedModel();

private:
  std::string folder;
};

// Loading.cpp
Module parseModel(Job &job);
Level levelOf(mlir::ModuleOp module);
/// Opens the weights, and checks that each one that the module reads is there.
void openWeights(Job &job, mlir::ModuleOp module);

// Samples.cpp

/// From DIR/input_N.npy, or each DIR/K/. Each must suit one of the programs.
Samples loadSamples(const std::string &folder, mlir::ModuleOp module);
/// The program whose inputs have the sample's shapes, or null.
mlir::func::FuncOp programFor(const std::vector<Tensor> &sample, mlir::ModuleOp module);

/// If anything is to be in f8, notes on each product the magnitudes that the samples give it.
void calibrateIfNeeded(Job &job, mlir::ModuleOp module);

// Pipeline.cpp
/// From any level, as far as the options ask. It returns even if the model does not fit.
Lowered runPipeline(Job &job);
/// From the mid level or below.
Lowered lowerToAddresses(Job &job, Module module);

// Fitting.cpp
/// Plans the graph and lowers it, again with more caution if the allocator finds no room.
Lowered planToFit(Job &job, mlir::ModuleOp graph);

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
