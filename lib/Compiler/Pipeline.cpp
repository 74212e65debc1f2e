#include "Job.h"
#include "tilec/Conversion/LinalgToGraph.h"
#include "tilec/Conversion/Lowerings.h"
#include "tilec/Dialect/Graph/Transforms.h"

#include "tilec/Support/Files.h"

using namespace mlir;

namespace tilec {

namespace {

void runOnPrograms(ModuleOp module,
                   std::initializer_list<std::function<void(func::FuncOp)>> passes) {
  for (func::FuncOp function : programsOf(module))
    for (const auto &pass : passes)
      pass(function);
}

void refuseStaleEntries(const Job &job, const std::vector<bool> &matched) {
  for (auto [entry, isUsed] : llvm::zip(job.plan.entries, matched)) {
    // A saved plan names conversions too, and they come and go as a user edits precisions.
    StringRef role = StringRef(entry.name).substr(entry.name.rfind('/') + 1);
    bool isConversion = role.starts_with("quantize") || role.starts_with("convert");
    if (!isUsed && !(job.plan.policy && isConversion))
      throw Error(fmt::format("the entry '{}' names no operation of this model\n  note: "
                              "--save-plan lists the names",
                              printable(entry.name)),
                  ExitCode::BadInput, job.options.plan);
  }
}

void raiseToGraph(Job &job, ModuleOp module) {
  const CompileOptions &options = job.options;
  job.stage("import", [&] {
    convertLinalgToGraph(
        module, {options.entry, options.shapes, options.dynamicSizes, options.withoutWeights});
  });
  openWeights(job, module);

  std::vector<bool> matched;
  auto attachPlan = [&](func::FuncOp function) { graph::attachPlan(function, job.plan, matched); };
  auto assignPrecision = [&](func::FuncOp function) {
    graph::assignPrecision(function, options.precision);
  };
  job.stage("raise", [&] {
    runOnPrograms(module,
                  {graph::raiseIdioms, graph::foldConcats, graph::sinkViews, graph::foldScales,
                   graph::joinProducts, graph::fuseMaps, graph::nameOperations, attachPlan});
  });
  calibrateIfNeeded(job, module);
  if (!options.samplesToVerify.empty()) {
    job.samplesToVerify = loadSamples(options.samplesToVerify, module);
    job.asWritten = module.clone();
  }
  job.stage("precision", [&] {
    runOnPrograms(module, {assignPrecision, graph::fuseMaps, graph::splitLargeProducts,
                           graph::storeHardViews, graph::nameOperations, attachPlan});
  });
  if (!options.samplesToVerify.empty())
    job.asCompiled = module.clone();

  refuseStaleEntries(job, matched);
  job.stage("outline", [&] {
    graph::splitConstants(module);
    runOnPrograms(module, {graph::outlineRepeats});
    job.verify(module);
  });
}

} // namespace

Lowered lowerToAddresses(Job &job, Module module) {
  const CompileOptions &options = job.options;
  Level last = options.emit.value_or(Level::Exchange), first = levelOf(*module);
  Lowered lowered{std::move(module)};
  auto descend = [&](Level to, void (*convert)(ModuleOp)) {
    if (first < to)
      job.stage(std::string(nameOf(to)), [&] {
        job.verify(*lowered.module);
        convert(*lowered.module);
      });
  };
  // The whole way is needed to know that the plan fits, even if an earlier level is printed.
  Module stop = last == first ? lowered.module->clone() : nullptr;
  descend(Level::Tile, convertMidToTile);
  if (last == Level::Tile && first < last)
    stop = lowered.module->clone();
  descend(Level::Exchange, convertTileToExchange);

  job.stage("allocate", [&] {
    Executable &executable = lowered.image.emplace(exchange::takeImage(*lowered.module)).executable;
    executable.hasWeights = !options.withoutWeights;
    if (executable.programs.empty())
      fail("the file has no program");
    if (!options.audit.empty())
      lowered.audit = audit(executable.programs[0]);
    bool consolidates = options.consolidates && first < Level::Exchange && !job.isTrial;
    lowered.memory = consolidates ? consolidateAndAllocate(executable, &lowered.consolidation)
                                  : allocate(executable);
  });
  if (options.emit && last < Level::Exchange)
    lowered.module = std::move(stop);
  return lowered;
}

Lowered runPipeline(Job &job) {
  const CompileOptions &options = job.options;
  if (!options.plan.empty())
    job.plan = parsePlan(readTextFile(options.plan), options.plan);
  Module module;
  job.stage("parse", [&] { module = parseModel(job); });

  Level level = levelOf(*module);
  if (options.emit && *options.emit < level)
    throw Error(fmt::format("'{}' is already at the {} level", options.model, nameOf(level)),
                ExitCode::Usage);
  if (level == Level::Linalg || (level == Level::Graph && options.targetWasGiven))
    setTarget(*module, options.target);
  else if (options.targetWasGiven && options.target != targetOf(*module))
    throw Error(fmt::format("'{}' was planned for another machine", options.model),
                ExitCode::Usage);
  job.options.target = targetOf(*module);

  if (level == Level::Linalg) {
    raiseToGraph(job, *module);
  } else {
    if (options.precision != Precision::AsWritten || !options.plan.empty() ||
        !options.samplesToVerify.empty() || !options.dynamicSizes.empty() ||
        !options.shapes.empty())
      throw Error("--precision, --plan, --verify, --dynamic and --shape need the model itself, not "
                  "an emitted file",
                  ExitCode::Usage);
    openWeights(job, *module);
  }
  if (level > Level::Graph && !options.savedPlan.empty())
    throw Error(fmt::format("--save-plan needs a model that is yet to be planned, and '{}' is not",
                            options.model),
                ExitCode::Usage);
  if (options.emit == Level::Graph)
    return {std::move(module)};
  if (level > Level::Graph)
    return lowerToAddresses(job, std::move(module));
  try {
    return planToFit(job, *module);
  } catch (Error &error) {
    // Short of memory, only a plan entry can stop the planner.
    error.place = error.place.empty() ? options.plan : error.place;
    throw;
  }
}

} // namespace tilec
