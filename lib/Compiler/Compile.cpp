#include "Job.h"
#include "mlir/IR/AsmState.h"
#include "tilec/Compiler/Passes.h"
#include "tilec/Conversion/Lowerings.h"
#include "tilec/Formats/ImportedFile.h"
#include "tilec/Package/Verify.h"
#include "tilec/Schedule/Chips.h"
#include "tilec/Schedule/Link.h"
#include "tilec/Support/FileTransaction.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Log.h"
#include "llvm/Support/CommandLine.h"

#include <filesystem>

using namespace mlir;

namespace tilec {

namespace {

/// An op that was given a precision may since have been fused into one of another name.
PlanFile withGivenPrecisions(PlanFile plan, const PlanFile &given) {
  for (const PlanEntry &entry : llvm::reverse(given.entries))
    if (entry.precision && !std::ranges::count(plan.entries, entry.name, &PlanEntry::name))
      plan.entries.insert(plan.entries.begin(), {entry.name, entry.precision});
  return plan;
}

void applyMlirFlags(Job &job) {
  // Flags such as --mlir-print-ir-after name passes.
  registerPasses();
  registerAsmPrinterCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  std::vector<const char *> arguments = {"tilec"};
  for (const std::string &flag : job.options.mlirFlags)
    arguments.push_back(flag.c_str());
  std::string complaint;
  llvm::raw_string_ostream stream(complaint);
  if (!llvm::cl::ParseCommandLineOptions(int(arguments.size()), arguments.data(), "", &stream))
    throw Error(StringRef(complaint).split('\n').first.split(": ").second.str(), ExitCode::Usage);
  applyDefaultTimingManagerCLOptions(job.timing);
  job.rootTimer = job.timing.getRootScope();
}

void printModule(const std::string &path, ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(
      stream,
      OpPrintingFlags().enableDebugInfo().assumeVerified().printLargeElementsAttrWithHex(1 << 20));
  writeFile(path.empty() ? "-" : path, text);
}

/// Copies a plan for some of the chips onto the others.
void fillMachine(Lowered &lowered) {
  const auto [mesh, chips, batches] = deploymentOf(*lowered.module);
  Executable &executable = lowered.image->executable;
  if (chips <= executable.target.chips || !lowered.memory.fits)
    return;
  replicate(executable, mesh.replicas, chips, batches);
  lowered.memory.totalResidentBytes *= mesh.replicas;
  lowered.mesh = mesh;
}

void writeFiles(Job &job, Lowered &lowered) {
  const CompileOptions &options = job.options;
  if (!options.savedPlan.empty())
    writeFile(options.savedPlan, toJson(withGivenPrecisions(lowered.plan, job.plan)));
  if (!options.audit.empty())
    writeFile(options.audit, lowered.audit);
  if (options.emit == Level::Exchange && lowered.image) {
    for (Operation &op : llvm::make_early_inc_range(*lowered.module->getBody()))
      if (!isa<graph::ExpressionOp>(op))
        op.erase();
    exchange::putImage(*lowered.module, *lowered.image);
  }
  if (options.emit && (lowered.image || lowered.memory.fits))
    printModule(options.output, *lowered.module);
  if (lowered.image) {
    fillMachine(lowered);
    link(lowered.image->executable);
  }

  if (!lowered.memory.fits) {
    Error error = explainOverflow(job, lowered);
    writeReports(job, lowered, &error);
    throw error;
  }
  if (!lowered.image)
    return;
  if (!options.emit) {
    job.stage("check", [&] { verify(lowered.image->executable); });
    job.stage("write", [&] {
      emitPackage(options.output, *lowered.image, *lowered.module, job.weightStore());
    });
  }
  writeReports(job, lowered, nullptr);
}

} // namespace

void compile(const CompileOptions &options) {
  Job job(options);
  if (!options.mlirFlags.empty())
    applyMlirFlags(job);
  std::optional<ImportedFile> imported;
  Lowered lowered;
  std::string usualWeights =
      std::filesystem::path(options.model).replace_filename("weights.safetensors");
  FileTransaction(
      {{options.model, options.weights, usualWeights, options.targetFile, options.plan}},
      {{options.output, options.stats, options.report, options.audit, options.savedPlan}})
      .commitAfter(
          [&] {
            Progress progress("compiling");
            job.options.model = imported.emplace(options.model).path();
            lowered = runPipeline(job);
            writeFiles(job, lowered);
          },
          {{options.stats, options.report}});
  if (!options.emit &&
      !llvm::is_contained(
          {options.output, options.stats, options.report, options.audit, options.savedPlan}, "-"))
    printSummary(job, lowered);
  if (!options.samplesToVerify.empty())
    verifyNumbers(job);
}

} // namespace tilec
