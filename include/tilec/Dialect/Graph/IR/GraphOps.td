#ifndef TILEC_DIALECT_GRAPH_OPS_TD
#define TILEC_DIALECT_GRAPH_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Graph_Dialect : Dialect {
  let name = "graph";
  let cppNamespace = "::tilec::graph";
  let summary = "What to compute: whole tensors, and no tiles";
  let useDefaultAttributePrinterParser = 1;
}

def Graph_ProgramAttr : AttrDef<Graph_Dialect, "Program"> {
  let mnemonic = "program";
  let summary = "Straight-line scalar code";
  let description = [{ `<"a = in0:f32; b = mul(a, 0.5:f32); yield b">` }];
  let parameters = (ins AttrParameter<"::tilec::ScalarProgram", "", "const ::tilec::ScalarProgram &">:$value);
  let hasCustomAssemblyFormat = 1;
}

def Graph_IndexMapAttr : AttrDef<Graph_Dialect, "IndexMap"> {
  let mnemonic = "index";
  let summary = "Which element of its source each element of a view is";
  let description = [{
    `<[16, 729, 72] -> [d1, 72 * d0 + d2]>` shows 16 heads of a 729 × 1152 tensor. An axis with
    several digits is written `(27, 27)`, and a guard `where [d0 - 1 in 56]`, for 0 ≤ d0 - 1 < 56.
  }];
  let parameters = (ins AttrParameter<"::tilec::IndexMap", "", "const ::tilec::IndexMap &">:$value);
  let hasCustomAssemblyFormat = 1;
}

class Graph_Op<string mnemonic, list<Trait> traits = []> : Op<Graph_Dialect, mnemonic, traits>;

defvar Whole = AnyStaticShapeTensor;

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

def Graph_WeightOp : Graph_Op<"weight", [Pure]> {
  let summary = "A tensor in the weights file";
  let description = [{ `%w = graph.weight "fc1.weight" : tensor<8x4xf32>` }];
  let arguments = (ins StrAttr:$key);
  let results = (outs Whole:$result);
  let assemblyFormat = "$key attr-dict `:` type($result)";
}

def Graph_LiteralOp : Graph_Op<"literal", [Pure]> {
  let summary = "A tensor written in the model";
  let description = [{ The value has the result's shape. Its f64 elements are read as f32. }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Whole:$result);
  let assemblyFormat = "$value attr-dict `->` type($result)";
  let hasVerifier = 1;
}

def Graph_IotaOp : Graph_Op<"iota", [Pure]> {
  let summary = "0, 1, 2, …: what a loop index becomes";
  let results = (outs RankedTensorOf<[I64], [HasAnyRankOfPred<[1]>, HasStaticShapePred]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Graph_ScaleOp : Graph_Op<"scale", [Pure]> {
  let summary = "The power of two by which an f8 tensor is scaled";
  let description = [{
    No pass looks at the exponent, and the key keeps equal scales apart, so a model gets the same
    plan whether or not it was calibrated.
  }];
  let arguments = (ins StrAttr:$key, I64Attr:$exponent);
  let results = (outs 0DTensorOf<[I32]>:$result);
  let assemblyFormat = "$key `=` $exponent attr-dict `:` type($result)";
}

def Graph_ExpressionOp : Graph_Op<"expression", [Symbol, IsolatedFromAbove, SingleBlock]> {
  let summary = "A tensor that depends only on weights, computed when the package is written";
  let description = [{
    The body takes nothing and yields one value. All four levels refer to these by name.

    With `state`, it declares a tensor that keeps its value from one run to the next, and gives its
    first value. See `StateInfo`. A function reads it as an argument, and updates it as a result,
    that has the attribute `tilec.state = @name`.

    ```mlir
    graph.expression @fc {
      %w = graph.weight "fc.weight" : tensor<8x4xf32>
      graph.yield %w : tensor<8x4xf32>
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, OptionalAttr<DictionaryAttr>:$state);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name (`state` $state^)? attr-dict-with-keyword $region";
  let extraClassDeclaration = "::mlir::Value getValue() { return getBody()->back().getOperand(0); }";
  let hasRegionVerifier = 1;
}

// What such a result means depends on the repeat around it, so the op is not pure: that would let
// CSE merge it with a like one in an outer repeat, and hoisting move it out of its own.
defvar OfThisIteration = Res<Whole, "", [MemAlloc]>;

def Graph_ConstantOp : Graph_Op<"constant", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The value of a constant expression";
  let description = [{
    It names one expression, or one for each iteration of the nearest repeat. All have its type.

    ```mlir
    %w = graph.constant [@layer0, @layer1] : tensor<8x4xf16>
    ```
  }];
  let arguments = (ins FlatSymbolRefArrayAttr:$layers);
  let results = (outs OfThisIteration:$result);
  let assemblyFormat = "$layers attr-dict `:` type($result)";
}

//===----------------------------------------------------------------------===//
// Rearranging
//===----------------------------------------------------------------------===//

def Graph_ViewOp : Graph_Op<"view", [Pure, SameOperandsAndResultElementType]> {
  let summary = "A reshape, transpose, slice, broadcast, padding or window, or any mix of them";
  let description = [{
    `%t = graph.view %x <[4, 8] -> [d1, d0]> : tensor<8x4xf32> -> tensor<4x8xf32>`

    The map gives the result's shape, and stays inside the source wherever its guards hold.
    Elsewhere the result has the bits `fill`.
  }];
  let arguments = (ins Whole:$source, Graph_IndexMapAttr:$index, DefaultValuedAttr<I64Attr, "0">:$fill);
  let results = (outs Whole:$result);
  let assemblyFormat = "$source $index attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Graph_ConcatOp : Graph_Op<"concat", [Pure, SameOperandsAndResultElementType]> {
  let summary = "Tensors end to end along one axis";
  let description = [{ They agree on the other axes. With one operand it stores a view. }];
  let arguments = (ins Variadic<Whole>:$inputs, I64Attr:$axis);
  let results = (outs Whole:$result);
  let assemblyFormat = "$inputs `along` $axis attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Computing. Each op has its `OpDefinition` in lib/Ops, which checks these constraints.
//===----------------------------------------------------------------------===//

def IsTask : NativeOpTrait<"IsTask"> { let cppNamespace = "::tilec::graph"; }

// An attribute has the name of the field of `Task` that it sets.
class Graph_TaskOp<string mnemonic, dag attributes = (ins), string prefix = "">
    : Graph_Op<mnemonic, [Pure, IsTask]> {
  let arguments = !con((ins Variadic<Whole>:$inputs), attributes);
  let results = (outs Variadic<Whole>:$outputs);
  let assemblyFormat = prefix # " `(` $inputs `)` attr-dict `:` functional-type(operands, results)";
}

class Graph_ProgramOp<string mnemonic>
    : Graph_TaskOp<mnemonic, (ins Graph_ProgramAttr:$program), "$program">;

def Graph_MapOp : Graph_ProgramOp<"map"> {
  let summary = "A scalar program at each point";
  let description = [{
    All operands and results have one shape. The program takes one element of each operand, and
    gives one of each result. It may not read positions: those come from `graph.iota`.

    ```mlir
    %y = graph.map <"a = in0:f32; b = tanh(a); yield b">(%x) : (tensor<8xf32>) -> tensor<8xf32>
    ```
  }];
}

def Graph_FoldOp : Graph_ProgramOp<"fold"> {
  let summary = "Any reduction, in order, along the first axis";
  let description = [{
    n operands [K,…], then m initial values […], give m final values […]. The program takes the n
    elements and the m running values, in ascending k.

    ```mlir
    %y = graph.fold #step(%x, %first) : (tensor<5x8xf32>, tensor<8xf32>) -> tensor<8xf32>
    ```
  }];
}

def Graph_ScanOp : Graph_ProgramOp<"scan"> {
  let summary = "A fold that keeps each step's values";
  let description = [{
    As `graph.fold`, but the results are [K,…]: the running values after each step.

    ```mlir
    %y = graph.scan #step(%x, %first) : (tensor<5x8xf32>, tensor<8xf32>) -> tensor<5x8xf32>
    ```
  }];
}

def Graph_ScatterOp : Graph_ProgramOp<"scatter"> {
  let summary = "Updates the rows that indices name, in order";
  let description = [{
    A target [N,W], i32 indices [M] and updates [M,W] give [N,W]. The program takes an update and
    the old value, in ascending m. An index outside the target is skipped. Unless the target is
    needed afterwards it is updated in place, so the op costs its rows and not the target.

    ```mlir
    %y = graph.scatter <"a = in0:f32; yield a">(%cache, %at, %row)
        : (tensor<512x8xf32>, tensor<1xi32>, tensor<1x8xf32>) -> tensor<512x8xf32>
    ```
  }];
}

def Graph_ContractOp : Graph_TaskOp<"contract"> {
  let summary = "A matrix product, or a batch of them";
  let description = [{
    [B,R,K] × [B,C,K] gives [B,R,C], where B is optional. It multiplies f16 into f16 or f32, or f32
    into f32. It multiplies f8 into f16, and then takes an i32 [] s and scales the result by 2^s.

    ```mlir
    %y = graph.contract(%x, %w) : (tensor<4x32xf16>, tensor<16x32xf16>) -> tensor<4x16xf16>
    ```
  }];
}

def Graph_ExactContractOp : Graph_TaskOp<"exact_contract"> {
  let summary = "A product of integers that are held in floats";
  let description = [{
    As `graph.contract` of f16 into f32, but no pass narrows or rescales it, and `--precision`
    leaves it alone. So it is exact while its factors are whole, and its sums stay within 2^24.

    ```mlir
    %y = graph.exact_contract(%x, %w) : (tensor<4x32xf16>, tensor<16x32xf16>) -> tensor<4x16xf32>
    ```
  }];
}

def Graph_GatherOp : Graph_TaskOp<"gather"> {
  let summary = "The rows of a table that indices name";
  let description = [{
    A table [N,W] and i32 indices [M], each inside the table, give [M,W].

    ```mlir
    %y = graph.gather(%table, %ids) : (tensor<99x8xf32>, tensor<5xi32>) -> tensor<5x8xf32>
    ```
  }];
}

def Graph_GeluOp : Graph_TaskOp<"gelu"> {
  let summary = "The tanh form of GELU, after an optional bias";
  let description = [{
    The operands and the result are f16, and have one shape.

    ```mlir
    %y = graph.gelu(%x, %bias) : (tensor<4x8xf16>, tensor<4x8xf16>) -> tensor<4x8xf16>
    ```
  }];
}

def Graph_QuantizeOp : Graph_TaskOp<"quantize"> {
  let summary = "f16 to scaled f8";
  let description = [{
    f16 x and an i32 [] s give the f8 codes of x / 2^s, saturated.

    ```mlir
    %y = graph.quantize(%x, %s) : (tensor<8xf16>, tensor<i32>) -> tensor<8xf8E4M3FNUZ>
    ```
  }];
}

def Graph_ReduceOp : Graph_TaskOp<"reduce", (ins StrAttr:$combine), "$combine"> {
  let summary = "An associative reduction along the first axis";
  let description = [{
    [K,…] gives […], in any order. `combine` is "sum", "product", "max", "min", "and" or "or". The
    type is an integer, f16 or f32.

    ```mlir
    %y = graph.reduce "sum"(%x) : (tensor<5x8xf32>) -> tensor<8xf32>
    ```
  }];
}

def Graph_SegmentsOp : Graph_TaskOp<"segments", (ins StrAttr:$combine), "$combine"> {
  let summary = "Reduces the rows that have the same index";
  let description = [{
    i32 indices [M] and updates [M,W] give [N,W]. Row n combines the updates whose index is n, in
    any order, and is the identity if there is none. An index outside the result is skipped.
    `combine` and the type are as for `graph.reduce`.

    ```mlir
    %y = graph.segments "sum"(%to, %x) : (tensor<99xi32>, tensor<99x8xf32>) -> tensor<5x8xf32>
    ```
  }];
}

def Graph_NormOp : Graph_TaskOp<"norm", (ins StrAttr:$form, F64Attr:$factor), "$form"> {
  let summary = "A layer or RMS norm of each row";
  let description = [{
    x [R,W], a gain [W] and, unless `form` is "rms", a bias [W] give [R,W], all in f16 or f32.
    `factor` is the epsilon. Statistics are taken in f32.

    With the `form` "moments", x [P,R,W] gives the f32 means and variances [P,R] of its rows.

    ```mlir
    %y = graph.norm "rms"(%x, %gain) {factor = 1.0e-6}
        : (tensor<4x8xf16>, tensor<8xf16>) -> tensor<4x8xf16>
    ```
  }];
}

def Graph_SoftmaxOp : Graph_TaskOp<"softmax", (ins UnitAttr:$guarded)> {
  let summary = "The softmax of each row";
  let description = [{
    [R,W] gives [R,W], in f16 or f32. A row of nothing but −∞ gives NaN or, if `guarded`, zeros.

    ```mlir
    %y = graph.softmax(%x) : (tensor<4x8xf32>) -> tensor<4x8xf32>
    ```
  }];
}

def Graph_AttentionOp : Graph_TaskOp<"attention",
    (ins F64Attr:$factor, OptionalAttr<I64Attr>:$diagonal, UnitAttr:$guarded,
         OptionalAttr<I64ArrayAttr>:$advance)> {
  let summary = "softmax(factor·q·kᵀ + bias)·v";
  let description = [{
    q [B,Q,D], k [B,S,D], v [B,S,E] and an optional bias [B,Q,S] give [B,Q,E], all in f16 or f32.
    With a `diagonal`, query i sees only the keys up to i + diagonal, and Q + diagonal ≤ S.
    `guarded` is as for `graph.softmax`. q, the bias and the result may have a further first axis: a
    group of heads that share k and v. In a loop over pieces of the queries, `advance` says what each
    repeat around the op adds to the diagonal.

    ```mlir
    %y = graph.attention(%q, %k, %v) {factor = 0.25, diagonal = 0}
        : (!heads, !heads, !heads) -> !heads
    ```
  }];
}

//===----------------------------------------------------------------------===//
// Repeating
//===----------------------------------------------------------------------===//

def Graph_RepeatOp : Graph_Op<"repeat", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "A counted loop: over layers, or over the steps of a sequence";
  let description = [{
    The operands are the first values of what it carries. The body takes the carried values, and
    yields their next ones, all at once, then one row for each stacked result. The results are the
    last carried values, then the stacked ones, with an axis of `count` in front. The body may read
    any value from outside, whole or by `graph.slice`, and may hold other repeats.

    ```mlir
    %last, %all = graph.repeat 400(%first) : (!state) -> (!state, tensor<400x32xf32>) {
    ^body(%h: !state):
      %x = graph.slice %sequence : tensor<400x32xf32> -> !state
      %next = graph.map #step(%h, %x) : (!state, !state) -> !state
      graph.yield %next, %next : !state, !state
    }
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntMinValue<2>]>:$count, Variadic<Whole>:$inputs);
  let results = (outs Variadic<Whole>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count `(` $inputs `)` `:` functional-type(operands, results) $region attr-dict";
  let hasRegionVerifier = 1;
}

def Graph_SliceOp : Graph_Op<"slice", [HasParent<"RepeatOp">]> {
  let summary = "This iteration's row of a value from outside the repeat";
  let description = [{
    The operand has a first axis of the repeat's count, which the result lacks. The number of the
    iteration is the slice of a `graph.iota`.
  }];
  let arguments = (ins Whole:$source);
  let results = (outs OfThisIteration:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let extraClassDeclaration = "int64_t getCount() { return getSource().getType().getDimSize(0); }";
  let hasVerifier = 1;
}

// A value that the chips cannot hold lies in an array on the host. `array` counts straight through
// the function's inputs, its outputs and the module's spills. `view` is a view of that array, laid
// flat, and `advance` is the elements that each repeat around the op adds to it.
defvar OnHost = (ins I64Attr:$array, Graph_IndexMapAttr:$view, DenseI64ArrayAttr:$advance);

def Graph_LoadOp : Graph_Op<"load", [MemoryEffects<[MemRead]>]> {
  let summary = "Brings values from the host in mid-program";
  let description = [{
    The view repeats no element, and stays inside the array on every iteration.

    ```mlir
    %rows = graph.load 0 <[4, 32] -> [32 * d0 + d1]> advance [128] : tensor<4x32xf32>
    ```
  }];
  let arguments = OnHost;
  let results = (outs Whole:$result);
  let assemblyFormat = "$array $view `advance` $advance attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Graph_StoreOp : Graph_Op<"store", [MemoryEffects<[MemWrite]>]> {
  let summary = "Hands values to the host in mid-program";
  let description = [{
    The counterpart of `graph.load`. A function returns an empty tensor for an output that it stores.

    ```mlir
    graph.store %rows to 1 <[4, 32] -> [32 * d0 + d1]> advance [128] : tensor<4x32xf32>
    ```
  }];
  let arguments = !con((ins Whole:$source), OnHost);
  let assemblyFormat = "$source `to` $array $view `advance` $advance attr-dict `:` type($source)";
  let hasVerifier = 1;
}

def Graph_YieldOp : Graph_Op<"yield", [Pure, Terminator, ParentOneOf<["RepeatOp", "ExpressionOp"]>]> {
  let summary = "Ends the body of a repeat or an expression";
  let arguments = (ins Variadic<Whole>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // TILEC_DIALECT_GRAPH_OPS_TD
