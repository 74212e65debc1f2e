// Runs the stages of the pipeline for `tilec`, with the files and the checks between them.

#include "Job.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Log.h"

using namespace mlir;

namespace tilec {

namespace {

void refuseWhatIsDecided(const CompileOptions &options, ModuleOp module, Level level) {
  auto misuse = [](const std::string &message) { throw Error(message, ExitCode::Usage); };
  if (options.emit && *options.emit < level)
    misuse(fmt::format("'{}' is already at the {} level", options.model, nameOf(level)));
  if (level > Level::Graph && options.targetWasGiven && options.target != machineOf(module))
    misuse(fmt::format("'{}' was planned for another machine", options.model));
  if (level > Level::Linalg && (options.precision != Precision::AsWritten ||
                                !options.plan.empty() || !options.samplesToVerify.empty() ||
                                !options.dynamicSizes.empty() || !options.shapes.empty()))
    misuse("--precision, --plan, --verify, --dynamic and --shape need the model itself, not an "
           "emitted file");
  if (level > Level::Graph && !options.savedPlan.empty())
    misuse(fmt::format("--save-plan needs a model that is yet to be planned, and '{}' is not",
                       options.model));
}

bool needsCalibration(const Job &job) {
  const CompileOptions &options = job.options;
  bool usesF8 = options.precision == Precision::F8 ||
                std::ranges::count(job.plan.entries, Precision::F8, &PlanEntry::precision);
  if (!usesF8 && !options.calibration.empty())
    logWarning("--calibrate has no effect, since nothing is in f8");
  if (usesF8 && !options.withoutWeights && options.calibration.empty())
    throw Error("f8 needs sample inputs to choose its scales\n  note: give --calibrate DIR, with "
                "DIR/0/input_0.npy and so on, or plan without data with --no-weights",
                ExitCode::Usage);
  return usesF8 && !options.withoutWeights;
}

class Driver {
public:
  explicit Driver(Job &job) : job(job), options{job.options, job.isTrial, &observer} {
    observer.wantsAudit = !job.options.audit.empty();
    observer.stage = std::bind_front(&Job::stage, &job);
    // The plan is on the module already: its file may be a pipe, which can be read only once.
    options.compile.plan.clear();
  }

  Lowered run(Module module, Level level) {
    Level last = job.options.emit.value_or(Level::Exchange);
    if (level == Level::Linalg)
      raise(*module);
    else
      openWeights(job, *module);
    if (last == Level::Graph)
      return {{}, std::move(module)};
    if (level <= Level::Graph)
      plan(*module);
    else
      lowerWithoutPlanning(module->clone(), level);

    if (observer.findings.image) {
      observer.findings.image->executable.hasWeights = !job.options.withoutWeights;
      if (last == Level::Tile && level < last)
        runStage("tile", *module);
    }
    return {std::move(observer.findings), std::move(module)};
  }

private:
  void runStage(StringRef name, ModuleOp module) {
    const Stage &stage =
        *llvm::find_if(stages(), [&](const Stage &known) { return known.name == name; });
    PassManager passes(&job.context);
    // The stages below the plan verify what it depends on, and the package is checked as a whole.
    passes.enableVerifier(name == "outline");
    if (!job.isTrial && !job.options.mlirFlags.empty()) {
      (void)applyPassManagerCLOptions(passes);
      passes.enableTiming(job.rootTimer);
    }
    stage.addPasses(passes, options);
    job.stage(name.str(), [&] { runOrThrow(&job.context, [&] { return passes.run(module); }); });
  }

  void raise(ModuleOp module) {
    const std::string &samples = job.options.samplesToVerify;
    runStage("import", module);
    openWeights(job, module);
    setPlan(module, job.plan, job.options.plan);
    runStage("raise", module);
    if (needsCalibration(job)) {
      options.compile.weights = job.weights ? weightsPathOf(job.options) : "";
      runStage("calibrate", module);
    }
    if (!samples.empty()) {
      job.samplesToVerify = loadSamples(samples, module, firstEntryOf(module));
      job.asWritten = module.clone();
    }
    runStage("precision", module);
    if (!samples.empty())
      job.asCompiled = module.clone();
    runStage("outline", module);
  }

  void plan(ModuleOp module) {
    try {
      runStage("plan", module);
    } catch (Error &error) {
      // Short of memory, only a plan entry can stop the planner.
      error.place = error.place.empty() ? job.options.plan : error.place;
      throw;
    }
  }

  /// The whole way is needed to know that the plan fits, even if an earlier level is printed.
  void lowerWithoutPlanning(Module module, Level level) {
    options.compile.consolidates &= level < Level::Exchange;
    for (const Stage &stage : stages())
      if (stage.level > level || stage.name == "allocate")
        runStage(stage.name, *module);
    observer.findings.image = exchange::takeImage(*module);
  }

  Job &job;
  Observer observer;
  PipelineOptions options;
};

} // namespace

Lowered runPipeline(Job &job) {
  const CompileOptions &options = job.options;
  if (!options.plan.empty())
    job.plan = parsePlan(readTextFile(options.plan), options.plan);
  Module module;
  job.stage("parse", [&] { module = parseModel(job); });
  Level level = levelOf(*module);
  refuseWhatIsDecided(options, *module, level);
  if (level == Level::Linalg || (level == Level::Graph && options.targetWasGiven))
    setTarget(*module, options.target);
  job.options.target = machineOf(*module);
  return Driver(job).run(std::move(module), level);
}

} // namespace tilec
