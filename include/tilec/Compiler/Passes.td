#ifndef TILEC_COMPILER_PASSES_TD
#define TILEC_COMPILER_PASSES_TD

include "mlir/Pass/PassBase.td"

// Release 0.1 took these two options on every pass, so each still accepts them.
class Ignored<string name> : Option<"ignored_" # name, name, "std::string", "", "No effect",
                                    "::llvm::cl::Hidden">;
def IgnoredPrecision : Ignored<"precision">;
def IgnoredShape : Ignored<"shape">;

// `level` is the one that the module must be at. Every pass also takes `tiles=N`, which sets the
// module's number of tiles first.
class TilecPass<string flag, string level, list<Option> own = []> : Pass<flag, "::mlir::ModuleOp"> {
  let baseClass = "::tilec::ModulePass<::tilec::Level::" # level # ">";
  let options = !listconcat(own, !filter(old, [IgnoredPrecision, IgnoredShape],
      !empty(!filter(option, own, !eq(option.argument, old.argument)))));
}

def LinalgToGraph : TilecPass<"linalg-to-graph", "Linalg", [
    ListOption<"entries", "entry", "std::string", "The functions. Default: the public one, or main">,
    ListOption<"shapes", "shape", "std::string", "NAME=4x128 fixes the ?s of one input">,
    ListOption<"sizes", "dynamic", "int64_t", "One program for each size of the ?s left">,
    Option<"needsData", "needs-data", "bool", "false",
           "Refuse a constant whose data was left out">,
    Option<"unrollsLoops", "unroll-loops", "bool", "false", "Write out every scf.for">]> {
  let summary = "Import linalg, tensor, TOSA and tm_tensor ops";
  let description = [{
    Inlines calls, folds sizes and narrows f64. An `scf.for` becomes a repeat unless its index
    decides a size. A mutable global becomes state. All that cannot be compiled is listed at once.
  }];
}

def SliceRepeats : TilecPass<"slice-repeats", "Graph"> {
  let summary = "Turn a loop's gathers and scatters into slices and stacks";
  let description = [{
    Where the indices of all iterations are known before a repeat starts, its gather moves in front
    of it and its scatter behind it. If those indices are regular, both become views.
  }];
}

def SpreadScatters : TilecPass<"spread-scatters", "Graph"> {
  let summary = "Share out the updates of large scatters";
  let description = [{
    A scatter that combines associatively becomes `graph.segments`. One that overwrites finds the
    last update of each row in that way, and gathers it. A few updates stay a scatter, in place.
  }];
}

def RaiseIdioms : TilecPass<"raise-idioms", "Graph"> {
  let summary = "Find norms, softmaxes and attention";
  let description = [{
    Matches on what maps and reductions compute, however an export has cut that into ops.
  }];
}

def FoldConcats : TilecPass<"fold-concats", "Graph"> {
  let summary = "Make views of concats that only rearrange";
  let description = [{
    The pieces must be one view of one tensor, but for signs. A rotary embedding is then one map.
  }];
}

def SinkViews : TilecPass<"sink-views", "Graph"> {
  let summary = "Restate maps in the axes of what they read";
  let description = [{
    A map or a reduction then has the shape of its producer, and can keep its layout.
  }];
}

def FoldScales : TilecPass<"fold-scales", "Graph"> {
  let summary = "Fold batch norms into weights";
  let description = [{
    Moves a constant factor for each column of a product into its weights.
  }];
}

def JoinProducts : TilecPass<"join-products", "Graph"> {
  let summary = "Join products that share an input";
  let description = [{
    Makes one product of those that multiply the same tensor by weights, such as Q, K and V.
  }];
}

def FuseMaps : TilecPass<"fuse-maps", "Graph"> {
  let summary = "Merge maps into their users";
  let description = [{
    A map joins its only user, if that is a map in the same repeat. The steps of a sum over layers
    stay apart. In a repeat, a small map joins a user even if it has others, as a further result.
  }];
}

def OrientStorage : TilecPass<"orient-storage", "Graph"> {
  let summary = "Hold carried values and state in the shape in which ops use them";
  let description = [{
    Moves reshapes and transposes across the edges of repeats, and into the declarations of state,
    so that an update can happen in place.
  }];
}

def NameOperations : TilecPass<"name-operations", "Graph"> {
  let summary = "Name ops after their weights";
  let description = [{
    Gives a unique name to each op that will run and has none: its weight's, or its module's.
  }];
}

def AttachPlan : TilecPass<"attach-plan", "Graph", [
    Option<"file", "file", "std::string", "", "The plan, unless the module has one">,
    Option<"isLast", "last", "bool", "true", "Whether every op has its name by now">]> {
  let summary = "Note on each op what a plan file says of it";
  let description = [{
    The plan stays on the module, as `tilec.plan`, for ops that are named later. After the last of
    these passes only its prices do, and an entry that has matched no op is refused.
  }];
}

def ScaleQueries : TilecPass<"scale-queries", "Graph", [
    Option<"precision", "precision", "std::string", "", "f32, f16 or f8. Default: as written">]> {
  let summary = "Scale attention's queries before its scores can saturate";
  let description = [{
    For attention in f16, moves a power of two from its factor into the weights or the map that
    make the queries.
  }];
}

def Calibrate : TilecPass<"calibrate", "Graph", [
    Option<"samples", "samples", "std::string", "", "A folder with K/input_N.npy">,
    Option<"weights", "weights", "std::string", "", "A safetensors file, or a folder of them">]> {
  let summary = "Measure the factors of each product on sample inputs";
  let description = [{
    Evaluates the model as written. `assign-precision` takes the scales of f8 from what it saw.
  }];
}

def AssignPrecision : TilecPass<"assign-precision", "Graph", [
    Option<"precision", "precision", "std::string", "", "f32, f16 or f8. Default: as written">]> {
  let summary = "Narrow or widen ops, and raise GELU";
  let description = [{
    Statistics, positions, angles and long sums stay in f32. Ports keep their types.
  }];
}

def SpreadNorms : TilecPass<"spread-norms", "Graph", [
    Option<"precision", "precision", "std::string", "", "f32, f16 or f8. Default: as written">]> {
  let summary = "Share out the rows of norms";
  let description = [{
    The kernel gives each row to one tile, for which all others may have to wait. A few long rows
    become sums and maps, which spread like any other op. Under f16 or f8, a norm may become the
    moments of parts of its rows, and a map in f16. A norm that a plan pins stays whole.
  }];
}

def TransposeValues : TilecPass<"transpose-values", "Graph"> {
  let summary = "Transpose attention's values on the matrix unit";
  let description = [{
    Attention reads its values along the keys, and a product that gives the keys too writes them the
    other way. Multiplying each panel by the identity turns it, in a third of the cycles of the
    `transpose` kernel, and on all tiles evenly.
  }];
}

def SplitLargeProducts : TilecPass<"split-large-products", "Graph"> {
  let summary = "Cut products that would crowd the machine";
  let description = [{
    Cuts into column blocks a product whose wide result would not fit before the map after it
    narrows it.
  }];
}

def StoreHardViews : TilecPass<"store-hard-views", "Graph"> {
  let summary = "Store the views that no move can make";
  let description = [{
    Those are a view of a view, a second fill value, and a result that the host cannot read.
  }];
}

def GroupHeads : TilecPass<"group-heads", "Graph"> {
  let summary = "Let heads that share keys and values read one copy";
  let description = [{
    Grouped-query attention is exported with each key head repeated. This gives the op an axis for
    the group in place of that.
  }];
}

def SplitConstants : TilecPass<"split-constants", "Graph"> {
  let summary = "Split off constant expressions";
  let description = [{
    Moves what depends only on weights into expressions, which all programs share.
  }];
}

def OutlineRepeats : TilecPass<"outline-repeats", "Graph"> {
  let summary = "Turn identical layers into repeats";
  let description = [{
    What a layer takes from the one before is carried. What each takes from outside is sliced, and
    what each leaves for later is stacked.
  }];
}

def StackState : TilecPass<"stack-state", "Graph"> {
  let summary = "Lay end to end the state that a repeat steps through";
  let description = [{
    Each layer's cache then follows the one before, and the repeat updates all of them in place.
  }];
}

def SplitLayers : TilecPass<"split-layers", "Graph", [
    Option<"first", "first", "int64_t", "0", "The layers of the first repeat">]> {
  let summary = "Cut the repeat over layers in two";
  let description = [{
    One part can then keep its weights while the other streams them, or have a number of layers that
    the stages of a pipeline share evenly.
  }];
}

def SplitBatch : TilecPass<"split-batch", "Graph", [
    Option<"replicas", "replicas", "int64_t", "1", "Leave one of so many shares of the batch">,
    Option<"microbatches", "microbatches", "int64_t", "1", "Loop over so many pieces of that">]> {
  let summary = "Share the batch among replicas and microbatches";
  let description = [{
    The batch is the first axis of every port, as far as no op mixes its items.
  }];
}

def LoopOverPieces : TilecPass<"loop-over-pieces", "Graph", [
    Option<"bytes", "bytes", "int64_t", "0", "The largest value that an op should work on">,
    Option<"streams", "streams", "bool", "false", "Put no loop around layers, whose weights are streamed">]> {
  let summary = "Run ops on large values a piece at a time";
  let description = [{
    Cuts the axis that takes most ops into one loop: the batch, then rows. Values that stay inside
    the loop never exist whole. Causal attention gets a diagonal that advances. A product that
    gives queries and keys at once is parted, since only the keys are needed whole.
  }];
}

def SpillValues : TilecPass<"spill-values", "Graph", [
    Option<"bytes", "bytes", "int64_t", "0", "What may be live on the tiles at once">,
    Option<"pieceBytes", "piece-bytes", "int64_t", "0", "The most to copy through the tiles at once">]> {
  let summary = "Keep on the host what the tiles cannot hold";
  let description = [{
    Inputs, outputs, state and values in between. Slices become loads, and stacked results stores.
  }];
}

def GraphToMid : TilecPass<"graph-to-mid", "Graph", [
    Option<"mayStream", "stream", "bool", "true", "Let the host send weights that do not fit">,
    Option<"consolidates", "consolidate", "bool", "true",
           "Consolidate copies, as far as that pays">,
    Option<"onlyAsksIfItFits", "probe", "bool", "false",
           "Take the first plan that fits, and explain no miss">]> {
  let summary = "Search for the quickest plan that fits";
  let description = [{
    Plans, lowers the plan by a nested pipeline, and plans again with more caution while the
    allocator finds no room. It tries meshes and microbatches, then streaming, then loops over
    pieces and spilling. The module becomes the mid level of the best plan or, with a warning, of the nearest miss.
  }];
}

def DealLayers : TilecPass<"deal-layers", "Mid"> {
  let summary = "Deal a plan for one chip out to all of them";
  let description = [{
    Gives each chip a stretch of the program with an equal share of the weights. Repeats are cut
    where the chip changes, and only the values that are live there cross a link.
  }];
}

def PlaceSideBySide : TilecPass<"place-side-by-side", "Mid"> {
  let summary = "Give small operations tiles of their own";
  let description = [{
    The planner starts every grid at tile 0. Moved apart, independent ops can share a step, and no
    tile has to send to itself.
  }];
}

def HoistMoves : TilecPass<"hoist-moves", "Mid"> {
  let summary = "Move what a repeat does not change only once";
  let description = [{
    Small operands, such as a mask or the angles of a rotary embedding, and the stages of those that
    are read in chunks, such as the keys in a loop over queries.
  }];
}

def LoopOverChunks : TilecPass<"loop-over-chunks", "Mid"> {
  let summary = "Make a repeat of each op that runs in chunks";
  let description = [{
    The repeat carries the results, and moves one chunk of each serial operand in each iteration.
    `mid-to-tile` does this itself where it has not been done.
  }];
}

def MidToTile : TilecPass<"mid-to-tile", "Mid"> {
  let summary = "Bufferise, and expand tasks into kernel calls";
  let description = [{
    Values share a buffer wherever they are never live at once and that saves a copy.
  }];
}

def TileToExchange : TilecPass<"tile-to-exchange", "Tile"> {
  let summary = "Expand moves into phases of transfers";
  let description = [{
    Independent moves share a phase. Each weight is given its tiles, once for all programs.
  }];
}

def ConsolidateCopies : TilecPass<"consolidate-copies", "Exchange"> {
  let summary = "Hoist and sink local copies, and merge phases";
  let description = [{
    Does all that looks cheaper before addresses are known.
  }];
}

def AllocateArenas : TilecPass<"allocate-arenas", "Exchange", [
    Option<"consolidates", "consolidate", "bool", "false",
           "Consolidate copies, as far as that pays">]> {
  let summary = "Give each buffer an address, and each transfer a start";
  let description = [{
    With `consolidate`, keeps those consolidations after which the program fits and is no dearer.
  }];
}

#endif // TILEC_COMPILER_PASSES_TD
