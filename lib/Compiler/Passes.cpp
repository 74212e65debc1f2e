// The passes that only call a function of another library.

#include "ModulePass.h"
#include "tilec/Conversion/LinalgToGraph.h"
#include "tilec/Conversion/Lowerings.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Dialect/Mid/Transforms.h"

using namespace mlir;

namespace tilec {

#define GEN_PASS_DEF_ALLOCATEARENAS
#define GEN_PASS_DEF_ASSIGNPRECISION
#define GEN_PASS_DEF_CONSOLIDATECOPIES
#define GEN_PASS_DEF_DEALLAYERS
#define GEN_PASS_DEF_FOLDCONCATS
#define GEN_PASS_DEF_FOLDSCALES
#define GEN_PASS_DEF_FUSEMAPS
#define GEN_PASS_DEF_GROUPHEADS
#define GEN_PASS_DEF_HOISTMOVES
#define GEN_PASS_DEF_JOINPRODUCTS
#define GEN_PASS_DEF_LINALGTOGRAPH
#define GEN_PASS_DEF_LOOPOVERCHUNKS
#define GEN_PASS_DEF_LOOPOVERPIECES
#define GEN_PASS_DEF_MIDTOTILE
#define GEN_PASS_DEF_NAMEOPERATIONS
#define GEN_PASS_DEF_ORIENTSTORAGE
#define GEN_PASS_DEF_OUTLINEREPEATS
#define GEN_PASS_DEF_PLACESIDEBYSIDE
#define GEN_PASS_DEF_RAISEIDIOMS
#define GEN_PASS_DEF_SCALEQUERIES
#define GEN_PASS_DEF_SINKVIEWS
#define GEN_PASS_DEF_SLICEREPEATS
#define GEN_PASS_DEF_SPILLVALUES
#define GEN_PASS_DEF_SPLITBATCH
#define GEN_PASS_DEF_SPLITCONSTANTS
#define GEN_PASS_DEF_SPLITLAYERS
#define GEN_PASS_DEF_SPLITLARGEPRODUCTS
#define GEN_PASS_DEF_SPREADNORMS
#define GEN_PASS_DEF_SPREADSCATTERS
#define GEN_PASS_DEF_STACKSTATE
#define GEN_PASS_DEF_STOREHARDVIEWS
#define GEN_PASS_DEF_TILETOEXCHANGE
#define GEN_PASS_DEF_TRANSPOSEVALUES
#include "tilec/Compiler/Passes.inc"

void requireLevel(ModuleOp module, Level level, StringRef flag) {
  if (level == Level::Linalg)
    return;
  for (func::FuncOp function : programsOf(module))
    for (Operation &op : function.getOps())
      if (op.getName().getDialectNamespace() != StringRef(nameOf(level)) &&
          !isa<func::ReturnOp>(op))
        fail("--{} works on the {} level, and '{}' is not of it", flag.str(), nameOf(level),
             op.getName().getStringRef().str());
}

namespace {

template <typename Base, auto Run> struct Calling : WithDialects<Base> {
  using WithDialects<Base>::WithDialects;
  void transform(ModuleOp module) override {
    if constexpr (std::is_invocable_v<decltype(Run), ModuleOp>)
      Run(module);
    else
      llvm::for_each(programsOf(module), Run);
  }
};

#define TILEC_PASS(Name, run)                                                                      \
  struct Name : Calling<impl::Name##Base<Name>, run> {                                             \
    using Calling::Calling;                                                                        \
  }
TILEC_PASS(SliceRepeats, graph::sliceRepeats);
TILEC_PASS(SpreadScatters, graph::spreadScatters);
TILEC_PASS(RaiseIdioms, graph::raiseIdioms);
TILEC_PASS(FoldConcats, graph::foldConcats);
TILEC_PASS(SinkViews, graph::sinkViews);
TILEC_PASS(FoldScales, graph::foldScales);
TILEC_PASS(JoinProducts, graph::joinProducts);
TILEC_PASS(FuseMaps, graph::fuseMaps);
TILEC_PASS(NameOperations, graph::nameOperations);
TILEC_PASS(TransposeValues, graph::transposeValues);
TILEC_PASS(SplitLargeProducts, graph::splitLargeProducts);
TILEC_PASS(StoreHardViews, graph::storeHardViews);
TILEC_PASS(OutlineRepeats, graph::outlineRepeats);
TILEC_PASS(OrientStorage, graph::orientStorage);
TILEC_PASS(SplitConstants, graph::splitConstants);
TILEC_PASS(StackState, graph::stackState);
TILEC_PASS(GroupHeads, graph::groupHeads);
TILEC_PASS(PlaceSideBySide, mid::placeSideBySide);
TILEC_PASS(DealLayers, mid::dealLayers);
TILEC_PASS(HoistMoves, mid::hoistMoves);
TILEC_PASS(LoopOverChunks, mid::loopOverChunks);
TILEC_PASS(MidToTile, convertMidToTile);
TILEC_PASS(TileToExchange, convertTileToExchange);
#undef TILEC_PASS

Precision precisionNamed(const std::string &name) {
  std::optional<Precision> precision =
      name.empty() ? Precision::AsWritten : parseEnum<Precision>(name);
  if (!precision)
    fail("unknown name '{}'; the precisions are f32, f16 and f8", name);
  return *precision;
}

struct LinalgToGraph : WithDialects<impl::LinalgToGraphBase<LinalgToGraph>> {
  using WithDialects::WithDialects;
  void getDependentDialects(DialectRegistry &registry) const override {
    registerDialects(registry);
  }
  void transform(ModuleOp module) override {
    convertLinalgToGraph(module, {{entries.begin(), entries.end()},
                                  {shapes.begin(), shapes.end()},
                                  {sizes.begin(), sizes.end()},
                                  !needsData,
                                  unrollsLoops});
  }
};

struct ScaleQueries : WithDialects<impl::ScaleQueriesBase<ScaleQueries>> {
  using WithDialects::WithDialects;
  void transform(ModuleOp module) override {
    for (func::FuncOp function : programsOf(module))
      graph::scaleQueries(function, precisionNamed(precision));
  }
};

struct SpreadNorms : WithDialects<impl::SpreadNormsBase<SpreadNorms>> {
  using WithDialects::WithDialects;
  void transform(ModuleOp module) override {
    for (func::FuncOp function : programsOf(module))
      graph::spreadNorms(function, precisionNamed(precision));
  }
};

struct AssignPrecision : WithDialects<impl::AssignPrecisionBase<AssignPrecision>> {
  using WithDialects::WithDialects;
  void transform(ModuleOp module) override {
    graph::assignPrecision(module, precisionNamed(precision));
  }
};

struct SplitLayers : WithDialects<impl::SplitLayersBase<SplitLayers>> {
  using WithDialects::WithDialects;
  void transform(ModuleOp module) override {
    for (func::FuncOp function : programsOf(module))
      graph::splitLayers(function, first);
  }
};

struct SplitBatch : WithDialects<impl::SplitBatchBase<SplitBatch>> {
  using WithDialects::WithDialects;
  void transform(ModuleOp module) override { graph::splitBatch(module, replicas, microbatches); }
};

struct LoopOverPieces : WithDialects<impl::LoopOverPiecesBase<LoopOverPieces>> {
  using WithDialects::WithDialects;
  void transform(ModuleOp module) override {
    for (func::FuncOp function : programsOf(module))
      graph::loopOverPieces(function, bytes, streams);
  }
};

struct SpillValues : WithDialects<impl::SpillValuesBase<SpillValues>> {
  using WithDialects::WithDialects;
  void transform(ModuleOp module) override { graph::spillValues(module, bytes, pieceBytes); }
};

struct ConsolidateCopies : WithDialects<impl::ConsolidateCopiesBase<ConsolidateCopies>> {
  using WithDialects::WithDialects;
  void transform(ModuleOp module) override {
    exchange::Image image = exchange::takeImage(module);
    for (Program &program : image.executable.programs)
      consolidate(program, image.executable.target);
    exchange::putImage(module, std::move(image));
  }
};

struct AllocateArenas : WithDialects<impl::AllocateArenasBase<AllocateArenas>> {
  using WithDialects::WithDialects;
  void transform(ModuleOp module) override {
    exchange::Image image = exchange::takeImage(module);
    Executable &executable = image.executable;
    if (executable.programs.empty())
      fail("the file has no program");
    Findings unobserved, &findings = observer ? observer->findings : unobserved;
    if (observer && observer->wantsAudit)
      findings.audit = audit(executable.programs[0]);
    findings.memory = consolidates ? consolidateAndAllocate(executable, &findings.consolidation)
                                   : allocate(executable);
    if (!observer && !findings.memory.fits)
      fail("the fullest tile is {} bytes short", findings.memory.shortfall);
    exchange::putImage(module, std::move(image));
  }

  Observer *observer = nullptr;
};

} // namespace

std::unique_ptr<Pass> createAllocateArenas(AllocateArenasOptions options, Observer *observer) {
  auto pass = std::make_unique<AllocateArenas>(options);
  pass->observer = observer;
  return pass;
}

} // namespace tilec
