#include "Pipeline.h"

#include "mlir/Pass/PassRegistry.h"
#include "tilec/Compiler/Passes.h"

using namespace mlir;

namespace tilec {

namespace {

#define GEN_PASS_REGISTRATION
#include "tilec/Compiler/Passes.inc"

std::string precisionOf(const PipelineOptions &options) {
  return std::string(nameOf(options.compile.precision));
}

void addImport(OpPassManager &passes, const PipelineOptions &options) {
  const CompileOptions &given = options.compile;
  passes.addPass(createLinalgToGraph({.entries = llvm::to_vector(given.entries),
                                      .shapes = llvm::to_vector(given.shapes),
                                      .sizes = llvm::to_vector(given.dynamicSizes),
                                      .needsData = !given.withoutWeights}));
}

void addRaising(OpPassManager &passes, const PipelineOptions &options) {
  passes.addPass(createSliceRepeats());
  passes.addPass(createSpreadScatters());
  passes.addPass(createRaiseIdioms());
  passes.addPass(createFoldConcats());
  passes.addPass(createSinkViews());
  passes.addPass(createFoldScales());
  passes.addPass(createJoinProducts());
  passes.addPass(createFuseMaps());
  passes.addPass(createOrientStorage());
  passes.addPass(createNameOperations());
  passes.addPass(createAttachPlan({.file = options.compile.plan, .isLast = false}));
  passes.addPass(createScaleQueries({.precision = precisionOf(options)}));
}

void addCalibration(OpPassManager &passes, const PipelineOptions &options) {
  if (const CompileOptions &given = options.compile; !given.calibration.empty())
    passes.addPass(createCalibrate({.samples = given.calibration, .weights = given.weights}));
}

void addPrecision(OpPassManager &passes, const PipelineOptions &options) {
  passes.addPass(createAssignPrecision({.precision = precisionOf(options)}));
  passes.addPass(createFuseMaps());
  passes.addPass(createSpreadNorms({.precision = precisionOf(options)}));
  passes.addPass(createTransposeValues());
  passes.addPass(createSplitLargeProducts());
  passes.addPass(createStoreHardViews());
  passes.addPass(createNameOperations());
  passes.addPass(createAttachPlan());
}

void addOutlining(OpPassManager &passes, const PipelineOptions &) {
  passes.addPass(createGroupHeads());
  passes.addPass(createSplitConstants());
  passes.addPass(createOutlineRepeats());
  passes.addPass(createStackState());
}

void addPlanning(OpPassManager &passes, const PipelineOptions &options) {
  passes.addPass(createStoreHardViews());
  passes.addPass(createSplitConstants());
  passes.addPass(createGraphToMid({.mayStream = options.compile.mayStream,
                                   .consolidates = options.compile.consolidates,
                                   .onlyAsksIfItFits = options.isProbe},
                                  options.observer));
}

void addBufferisation(OpPassManager &passes, const PipelineOptions &) {
  passes.addPass(createLoopOverChunks());
  passes.addPass(createMidToTile());
}

void addExpansion(OpPassManager &passes, const PipelineOptions &) {
  passes.addPass(createTileToExchange());
}

void addAllocation(OpPassManager &passes, const PipelineOptions &options) {
  passes.addPass(createAllocateArenas(
      {.consolidates = options.compile.consolidates && !options.isProbe}, options.observer));
}

/// The flags of `tilec` that a pipeline of `tile-opt` takes.
struct Flags : PassPipelineOptions<Flags> {
  using Help = llvm::cl::desc;
  Option<int64_t> tiles{*this, "tiles", Help("Tiles on a chip")};
  Option<std::string> precision{*this, "precision", Help("f32, f16 or f8")};
  ListOption<std::string> entries{*this, "entry", Help("The functions")};
  ListOption<std::string> shapes{*this, "shape", Help("NAME=4x128")};
  ListOption<int64_t> sizes{*this, "dynamic", Help("One program for each size")};
  Option<std::string> plan{*this, "plan", Help("A plan file")};
  Option<bool> noStream{*this, "no-stream", Help("Keep all weights resident")};
  Option<bool> noConsolidate{*this, "no-consolidate", Help("Skip consolidation")};
};

void addLevel(Level level, OpPassManager &passes, const Flags &flags) {
  std::optional<Precision> precision =
      flags.precision.empty() ? Precision::AsWritten : parseEnum<Precision>(flags.precision);
  // The pass says what is wrong with the name.
  if (!precision)
    return passes.addPass(createAssignPrecision({.precision = flags.precision}));
  PipelineOptions options{{.withoutWeights = true,
                           .entries = {flags.entries.begin(), flags.entries.end()},
                           .shapes = {flags.shapes.begin(), flags.shapes.end()},
                           .dynamicSizes = {flags.sizes.begin(), flags.sizes.end()},
                           .precision = *precision,
                           .mayStream = !flags.noStream,
                           .consolidates = !flags.noConsolidate,
                           .plan = flags.plan}};
  size_t first = passes.size();
  for (const Stage &stage : stages())
    if (stage.level == level)
      stage.addPasses(passes, options);
  (void)std::next(passes.begin(), ptrdiff_t(first))
      ->initializeOptions(fmt::format("tiles={}", flags.tiles.getValue()),
                          [](const Twine &) { return failure(); });
}

} // namespace

ArrayRef<Stage> stages() {
  static const Stage all[] = {
      {"import", Level::Graph, addImport},         {"raise", Level::Graph, addRaising},
      {"calibrate", Level::Graph, addCalibration}, {"precision", Level::Graph, addPrecision},
      {"outline", Level::Graph, addOutlining},     {"plan", Level::Mid, addPlanning},
      {"tile", Level::Tile, addBufferisation},     {"exchange", Level::Exchange, addExpansion},
      {"allocate", Level::Exchange, addAllocation}};
  return all;
}

void runOrThrow(MLIRContext *context, function_ref<LogicalResult()> run) {
  std::exception_ptr first;
  {
    // A pass reports what it caught while that is still the current exception.
    std::exception_ptr outer = std::current_exception();
    ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
      if (!first && diagnostic.getSeverity() == DiagnosticSeverity::Error)
        first = std::current_exception() != outer
                    ? std::current_exception()
                    : std::make_exception_ptr(Error(diagnostic.str(), ExitCode::BadInput,
                                                    placeOf(diagnostic.getLocation())));
      return success();
    });
    if (succeeded(run()))
      return;
  }
  std::rethrow_exception(first ? first : std::make_exception_ptr(Error("a pass failed")));
}

void registerPasses() {
  registerTilecPasses();
  const std::pair<Level, StringRef> pipelines[] = {
      {Level::Graph, "From a model to the graph that is planned"},
      {Level::Mid, "From the graph level to the mid level"},
      {Level::Tile, "From the mid level to the tile level"},
      {Level::Exchange, "From the tile level to the final program"}};
  for (auto [level, summary] : pipelines)
    PassPipelineRegistration<Flags>(fmt::format("to-{}", nameOf(level)), summary,
                                    std::bind_front(addLevel, level));
}

} // namespace tilec
