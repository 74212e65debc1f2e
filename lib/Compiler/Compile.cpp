#include "Job.h"
#include "tilec/Conversion/Lowerings.h"
#include "tilec/Package/Verify.h"
#include "tilec/Schedule/Link.h"
#include "tilec/Support/Files.h"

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

void printModule(const std::string &path, ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(
      stream,
      OpPrintingFlags().enableDebugInfo().assumeVerified().printLargeElementsAttrWithHex(1 << 20));
  writeFile(path.empty() ? "-" : path, text);
}

} // namespace

void compile(const CompileOptions &options) {
  Job job(options);
  ImportedModel imported(job.options);
  Lowered lowered = runPipeline(job);
  if (!options.savedPlan.empty())
    writeFile(options.savedPlan, toJson(withGivenPrecisions(lowered.plan, job.plan)));
  if (!options.audit.empty())
    writeFile(options.audit, lowered.audit);
  if (options.emit == Level::Exchange && lowered.image)
    exchange::putImage(*lowered.module, *lowered.image);
  if (options.emit && lowered.module)
    printModule(options.output, *lowered.module);
  if (lowered.image)
    link(lowered.image->executable);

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
  if (!options.emit &&
      !llvm::is_contained(
          {options.output, options.stats, options.report, options.audit, options.savedPlan}, "-"))
    printSummary(job, lowered);
  if (!options.samplesToVerify.empty())
    verifyNumbers(job);
}

} // namespace tilec
