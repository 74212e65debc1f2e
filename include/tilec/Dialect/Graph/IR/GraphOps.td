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
  let description = [{ The body yields one value. All four levels refer to these by name. }];
  let arguments = (ins SymbolNameAttr:$sym_name);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $region";
  let extraClassDeclaration = "::mlir::Value getValue() { return getBody()->back().getOperand(0); }";
  let hasRegionVerifier = 1;
}

def Graph_ConstantOp : Graph_Op<"constant", [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The value of a constant expression";
  let description = [{
    `%w = graph.constant [@layer0, @layer1] : tensor<8x4xf16>` names one expression, or one for
    each iteration of the enclosing repeat.
  }];
  let arguments = (ins FlatSymbolRefArrayAttr:$layers);
  let results = (outs Whole:$result);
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
// Computing. Task/Task.h gives each op's operands, and Task/Verify.cpp checks them.
//===----------------------------------------------------------------------===//

def IsTask : NativeOpTrait<"IsTask"> { let cppNamespace = "::tilec::graph"; }

class Graph_TaskOp<string mnemonic, string text, dag attributes = (ins), string prefix = "">
    : Graph_Op<mnemonic, [Pure, IsTask]> {
  let summary = text;
  let arguments = !con((ins Variadic<Whole>:$inputs), attributes);
  let results = (outs Variadic<Whole>:$outputs);
  let assemblyFormat = prefix # " `(` $inputs `)` attr-dict `:` functional-type(operands, results)";
}

class Graph_ProgramOp<string mnemonic, string text>
    : Graph_TaskOp<mnemonic, text, (ins Graph_ProgramAttr:$program), "$program">;

def Graph_MapOp : Graph_ProgramOp<"map", "A scalar program at each point">;
def Graph_FoldOp : Graph_ProgramOp<"fold", "Any reduction, in order, along the first axis">;
def Graph_ScanOp : Graph_ProgramOp<"scan", "A fold that keeps each step's values">;
def Graph_ScatterOp : Graph_ProgramOp<"scatter", "Updates the rows that indices name, in order">;
def Graph_ContractOp : Graph_TaskOp<"contract", "[B,R,K] × [B,C,K] → [B,R,C]">;
def Graph_GatherOp : Graph_TaskOp<"gather", "The rows of a table that indices name">;
def Graph_GeluOp : Graph_TaskOp<"gelu", "The tanh form of GELU, after an optional bias">;
def Graph_QuantizeOp : Graph_TaskOp<"quantize", "f16 to scaled f8">;
def Graph_ReduceOp : Graph_TaskOp<"reduce", "An associative reduction along the first axis",
                                  (ins StrAttr:$combine), "$combine">;
def Graph_NormOp : Graph_TaskOp<"norm", "A layer or RMS norm of each row; `factor` is its epsilon",
                                (ins StrAttr:$form, F64Attr:$factor), "$form">;
def Graph_SoftmaxOp : Graph_TaskOp<"softmax", "The softmax of each row", (ins UnitAttr:$guarded)>;
def Graph_AttentionOp : Graph_TaskOp<"attention", "softmax(factor·q·kᵀ + bias)·v; causal if it has a diagonal",
    (ins F64Attr:$factor, OptionalAttr<I64Attr>:$diagonal, UnitAttr:$guarded)>;

//===----------------------------------------------------------------------===//
// Repeating
//===----------------------------------------------------------------------===//

def Graph_RepeatOp : Graph_Op<"repeat", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Identical layers, stored once";
  let description = [{
    The body's arguments start as the operands, and then take what it yields. The results are what
    it yields last. Repeats do not nest.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntMinValue<2>]>:$count, Variadic<Whole>:$inputs);
  let results = (outs Variadic<Whole>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count `(` $inputs `)` `:` functional-type(operands, results) $region attr-dict";
  let hasRegionVerifier = 1;
}

def Graph_YieldOp : Graph_Op<"yield", [Pure, Terminator, ParentOneOf<["RepeatOp", "ExpressionOp"]>]> {
  let arguments = (ins Variadic<Whole>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif // TILEC_DIALECT_GRAPH_OPS_TD
