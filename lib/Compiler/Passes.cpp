#include "tilec/Compiler/Passes.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "tilec/Compiler/Compiler.h"
#include "tilec/Conversion/GraphToMid.h"
#include "tilec/Conversion/LinalgToGraph.h"
#include "tilec/Conversion/Lowerings.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Dialect/Mid/Transforms.h"
#include "tilec/Planner/Planner.h"
#include "tilec/Schedule/Allocate.h"
#include "tilec/Schedule/Consolidate.h"

using namespace mlir;

namespace tilec {

namespace {

/// What a pass may be told on the command line.
struct Settings {
  ImportOptions import;
  Precision precision = Precision::AsWritten;
};

struct Transform {
  /// The level that it starts from.
  Level level;
  StringRef flag, summary;
  std::function<void(ModuleOp, const Settings &)> run;
};

template <void (*Run)(func::FuncOp)> void eachProgram(ModuleOp module, const Settings &) {
  llvm::for_each(programsOf(module), Run);
}

template <void (*Run)(ModuleOp)> void wholeModule(ModuleOp module, const Settings &) {
  Run(module);
}

void assignPrecision(ModuleOp module, const Settings &settings) {
  for (func::FuncOp function : programsOf(module))
    graph::assignPrecision(function, settings.precision);
}

void planShards(ModuleOp module) {
  for (func::FuncOp function : programsOf(module)) {
    GraphProblem graph = describeProblem(function, /*streams=*/false);
    buildMid(graph, planner::Planner(graph.problem).fit(/*stream=*/false), module);
    function.erase();
  }
}

void consolidateCopies(ModuleOp module) {
  exchange::Image image = exchange::takeImage(module);
  for (Program &program : image.executable.programs)
    consolidate(program, image.executable.target);
  exchange::putImage(module, std::move(image));
}

void allocateArenas(ModuleOp module) {
  exchange::Image image = exchange::takeImage(module);
  if (MemoryUse memory = allocate(image.executable); !memory.fits)
    fail("the fullest tile is {} bytes short", memory.shortfall);
  exchange::putImage(module, std::move(image));
}

const Transform transforms[] = {
    {Level::Linalg, "linalg-to-graph", "Import linalg, tensor, TOSA and tm_tensor ops",
     [](ModuleOp module, const Settings &settings) {
       convertLinalgToGraph(module, settings.import);
     }},
    {Level::Graph, "raise-idioms", "Find norms, softmaxes and attention",
     eachProgram<graph::raiseIdioms>},
    {Level::Graph, "fold-concats", "Make views of concats that only rearrange",
     eachProgram<graph::foldConcats>},
    {Level::Graph, "sink-views", "Restate maps in the axes of what they read",
     eachProgram<graph::sinkViews>},
    {Level::Graph, "fold-scales", "Fold batch norms into weights", eachProgram<graph::foldScales>},
    {Level::Graph, "join-products", "Join products that share an input",
     eachProgram<graph::joinProducts>},
    {Level::Graph, "fuse-maps", "Merge maps into their users", eachProgram<graph::fuseMaps>},
    {Level::Graph, "name-operations", "Name ops after their weights",
     eachProgram<graph::nameOperations>},
    {Level::Graph, "assign-precision", "Narrow or widen ops, and raise GELU", assignPrecision},
    {Level::Graph, "split-large-products", "Cut products that would crowd the machine",
     eachProgram<graph::splitLargeProducts>},
    {Level::Graph, "store-hard-views", "Store the views that no move can make",
     eachProgram<graph::storeHardViews>},
    {Level::Graph, "split-constants", "Split off constant expressions",
     wholeModule<graph::splitConstants>},
    {Level::Graph, "outline-repeats", "Turn identical layers into repeats",
     eachProgram<graph::outlineRepeats>},
    {Level::Graph, "graph-to-mid", "Plan shards", wholeModule<planShards>},
    {Level::Mid, "deal-layers", "Deal a plan for one chip out to all of them",
     wholeModule<mid::dealLayers>},
    {Level::Mid, "mid-to-tile", "Expand tasks into kernel calls on buffers",
     wholeModule<convertMidToTile>},
    {Level::Tile, "tile-to-exchange", "Expand moves into phases of transfers",
     wholeModule<convertTileToExchange>},
    {Level::Exchange, "consolidate-copies", "Hoist and sink local copies, and merge phases",
     wholeModule<consolidateCopies>},
    {Level::Exchange, "allocate-arenas", "Give each buffer an address",
     wholeModule<allocateArenas>},
};

void requireLevel(ModuleOp module, const Transform &transform) {
  if (transform.level == Level::Linalg)
    return;
  for (func::FuncOp function : programsOf(module))
    for (Operation &op : function.getOps())
      if (op.getName().getDialectNamespace() != StringRef(nameOf(transform.level)) &&
          !isa<func::ReturnOp>(op))
        fail("--{} works on the {} level, and '{}' is not of it", transform.flag.str(),
             nameOf(transform.level), op.getName().getStringRef().str());
}

/// Our passes are plain functions that throw, and this is the pass around any of them.
class TransformPass : public OperationPass<ModuleOp> {
public:
  explicit TransformPass(const Transform &transform)
      : OperationPass(TypeID::getFromOpaquePointer(&transform)), transform(transform) {}
  TransformPass(const TransformPass &other) : OperationPass(other), transform(other.transform) {}

  StringRef getName() const override { return transform.flag; }
  StringRef getArgument() const override { return transform.flag; }
  StringRef getDescription() const override { return transform.summary; }
  std::unique_ptr<Pass> clonePass() const override {
    return std::make_unique<TransformPass>(*this);
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registerDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto run = [&] {
      Settings settings{{.shapes = {shapes.begin(), shapes.end()}, .withoutWeights = true}};
      if (!precision.empty())
        settings.precision = fromAttribute<Precision>(StringAttr::get(&getContext(), precision));
      if (Target target = targetOf(module); tiles) {
        target.tiles = tiles;
        setTarget(module, target);
      }
      requireLevel(module, transform);
      transform.run(module, settings);
    };
    if (failed(diagnose([&] { return mlir::emitError(module.getLoc()); }, run)))
      signalPassFailure();
  }

private:
  const Transform &transform;
  Option<int64_t> tiles{*this, "tiles", llvm::cl::desc("Sets the module's tile count first")};
  Option<std::string> precision{*this, "precision",
                                llvm::cl::desc("For assign-precision: f32, f16 or f8")};
  ListOption<std::string> shapes{*this, "shape", llvm::cl::desc("For linalg-to-graph: NAME=4x128")};
};

struct StageOptions : PassPipelineOptions<StageOptions> {
  Option<int64_t> tiles{*this, "tiles", llvm::cl::desc("Tiles on the chip")};
  Option<std::string> precision{*this, "precision", llvm::cl::desc("f32, f16 or f8")};
};

void registerStage(StringRef flag, StringRef summary, StringRef passes) {
  PassPipelineRegistration<StageOptions>(
      flag, summary, [passes](OpPassManager &manager, const StageOptions &options) {
        std::string settings =
            fmt::format("{{tiles={}{}}}", options.tiles.getValue(),
                        options.precision.empty() ? "" : " precision=" + options.precision);
        for (StringRef pass : llvm::split(passes, ' '))
          (void)parsePassPipeline(pass.str() + settings, manager);
      });
}

} // namespace

void registerPasses() {
  for (const Transform &transform : transforms)
    registerPass([&transform] { return std::make_unique<TransformPass>(transform); });
  registerStage(
      "to-graph", "From a model to the graph that is planned",
      "linalg-to-graph raise-idioms fold-concats sink-views fold-scales join-products fuse-maps "
      "name-operations assign-precision fuse-maps split-large-products store-hard-views "
      "name-operations split-constants outline-repeats");
  registerStage("to-mid", "From the graph level to the mid level",
                "store-hard-views split-constants graph-to-mid");
  registerStage("to-tile", "From the mid level to the tile level", "mid-to-tile");
  registerStage("to-exchange", "From the tile level to the final program",
                "tile-to-exchange consolidate-copies allocate-arenas");
}

} // namespace tilec
