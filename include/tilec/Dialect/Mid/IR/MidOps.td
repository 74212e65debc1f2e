#ifndef TILEC_DIALECT_MID_OPS_TD
#define TILEC_DIALECT_MID_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "tilec/Dialect/Record.td"

def Mid_Dialect : Dialect {
  let name = "mid";
  let cppNamespace = "::tilec::mid";
  let summary = "Where each value lives: every tensor has a layout, and every move is an op";
  let dependentDialects = ["::tilec::graph::GraphDialect"];
  let useDefaultAttributePrinterParser = 1;
}

def Mid_LayoutAttr : AttrDef<Mid_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "How a tensor lies on tiles, as the encoding of its type; see Layout/Layout.h";
  let parameters = (ins AttrParameter<"::tilec::Layout", "", "const ::tilec::Layout &">:$value);
  let hasCustomAssemblyFormat = 1;
}

def Placed : Type<CPred<"::tilec::mid::isPlaced($_self)">, "a tensor with a layout of its shape and type",
                  "::mlir::RankedTensorType">;

def ViewAttr : Attr<CPred<"::llvm::isa<::tilec::graph::IndexMapAttr>($_self)">, "an index map"> {
  let storageType = "::tilec::graph::IndexMapAttr";
  let returnType = "const ::tilec::IndexMap &";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = "::tilec::graph::IndexMapAttr::get($_builder.getContext(), $0)";
}

// An op may have `tilec.origin`, the number of the model's operation that it serves.
class Mid_Op<string mnemonic, list<Trait> traits = []> : Op<Mid_Dialect, mnemonic, traits>;

def Mid_InputOp : Mid_Op<"input"> {
  let summary = "A view of an input, as the host delivers it";
  let description = [{
    The host sends each value to one tile, so nothing may repeat. With several ports the result is a
    stack, whose rows are that view of each.

    ```mlir
    %x = mid.input 0 <[4, 32] -> [d0, d1]> : !x
    %caches = mid.input [1, 2, 3] <[128, 64] -> [d0, d1]> : !threeCaches
    ```
  }];
  let arguments = (ins DenseI64ArrayAttr:$ports, ViewAttr:$view);
  let results = (outs Placed:$result);
  let assemblyFormat = "custom<Ports>($ports) $view attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Mid_OutputOp : Mid_Op<"output"> {
  let summary = "Hands a result to the host";
  let description = [{
    The operand, or with `row` that row of it, is the view `view` of the output port, which only
    reorders.

    ```mlir
    mid.output %caches row 2 to 3 <[129, 64] -> [d0, d1]> : !threeCaches
    ```
  }];
  let arguments = (ins Placed:$source, I64Attr:$port, ViewAttr:$view, OptionalAttr<I64Attr>:$row);
  let assemblyFormat = "$source (`row` $row^)? `to` $port $view attr-dict `:` type($source)";
  let hasVerifier = 1;
}

defvar OnHost = (ins I64Attr:$array, ViewAttr:$view, DenseI64ArrayAttr:$advance);

def Mid_HostLoadOp : Mid_Op<"host_load"> {
  let summary = "Brings values from the host in mid-program";
  let description = [{ As `graph.load`. The layout has no replicas. }];
  let arguments = OnHost;
  let results = (outs Placed:$result);
  let assemblyFormat = "$array $view `advance` $advance attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Mid_HostStoreOp : Mid_Op<"host_store"> {
  let summary = "Hands values to the host in mid-program";
  let description = [{ As `graph.store`. The layout has no replicas. }];
  let arguments = !con((ins Placed:$source), OnHost);
  let assemblyFormat = "$source `to` $array $view `advance` $advance attr-dict `:` type($source)";
  let hasVerifier = 1;
}

def Mid_LoadOp : Mid_Op<"load", [HasParent<"::mlir::func::FuncOp">, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "State, as it is when the run starts";
  let description = [{
    Several names, each of which follows the one before, make a stack. All that lies end to end has
    one layout, in every program.

    ```mlir
    %caches = mid.load [@keys.0, @keys.1] : !twoCaches
    ```
  }];
  let arguments = (ins FlatSymbolRefArrayAttr:$names);
  let results = (outs Placed:$result);
  let assemblyFormat = "$names attr-dict `:` type($result)";
}

def Mid_StoreOp : Mid_Op<"store", [HasParent<"::mlir::func::FuncOp">, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "State, as it is when the run ends";
  let description = [{
    The counterpart of `mid.load`. Wherever it stands, it changes no value of this run.

    ```mlir
    mid.store %longer to [@keys.0, @keys.1] : !twoCaches
    ```
  }];
  let arguments = (ins Placed:$source, FlatSymbolRefArrayAttr:$names);
  let assemblyFormat = "$source `to` $names attr-dict `:` type($source)";
}

def Mid_ConstantOp : Mid_Op<"constant", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A view of a constant expression, in the layout in which it is read";
  let description = [{
    It is "pinned" there, or "spread" over the tiles and multicast, or "streamed" from the host.
    Several expressions are one for each iteration of the nearest repeat that is not over chunks,
    or of the one `outer` repeats further out. If `held`, the host sends it once before that nearest
    repeat, and not in each iteration.

    ```mlir
    %w = mid.constant "spread" [@fc] <[16, 32] -> [d1, d0]> : !w
    ```
  }];
  let arguments = (ins RecordProp<"::tilec::Residence">:$residence, FlatSymbolRefArrayAttr:$layers,
                       ViewAttr:$view, DefaultValuedAttr<I64Attr, "0">:$fill, UnitAttr:$per_chip,
                       DefaultValuedAttr<I64Attr, "0">:$outer, UnitAttr:$held);
  let results = (outs Placed:$result);
  let assemblyFormat = "$residence $layers $view attr-dict `:` type($result)";
}

def Mid_RedistributeOp : Mid_Op<"redistribute"> {
  let summary = "Moves a view of a value into another layout";
  let description = [{
    It is free when nothing moves. Several sources make a concatenation along `axis`. No source has
    replicas. If the result is serial, its user's loop moves one chunk at a time, and the source
    holds all of them.

    ```mlir
    %t = mid.redistribute "layout"(%x) [#graph.index<[8, 4] -> [d1, d0]>] : (!x) -> !t
    ```
  }];
  let arguments = (ins RecordProp<"::tilec::Reason">:$reason, Variadic<Placed>:$sources,
                       TypedArrayAttrBase<ViewAttr, "index maps">:$views,
                       DefaultValuedAttr<I64Attr, "0">:$axis, DefaultValuedAttr<I64Attr, "0">:$fill);
  let results = (outs Placed:$result);
  let assemblyFormat = "$reason `(` $sources `)` $views attr-dict `:` functional-type(operands, results)";
  let extraClassDeclaration = [{
    const IndexMap &getView(size_t i) { return ::llvm::cast<graph::IndexMapAttr>(getViews()[i]).getValue(); }
  }];
  let hasVerifier = 1;
}

def Mid_ComputeOp : Mid_Op<"compute"> {
  let summary = "Each tile runs a task on its own shards";
  let description = [{
    The layouts are exactly those that the task's sharding rule gives for `choice`. Where that splits
    the inner axis, the results have a leading axis of partial results.

    A choice with chunks becomes a repeat, for which the op is cut in two. The `start` gives the
    results their first values, and takes the operands that are not serial. The `step` takes all
    operands, then the results so far, unless it updates its first operand anyway.

    ```mlir
    %y = mid.compute {task = #sum, stored = [[2, 16]]} on {blocks = [8, 2], grid_order = [0, 1]}
        (%x) : (!x) -> !y
    ```
  }];
  let arguments = (ins RecordProp<"::tilec::Signature">:$signature, RecordProp<"::tilec::Choice">:$choice,
                       Variadic<Placed>:$inputs, UnitAttr:$start, UnitAttr:$step);
  let results = (outs Variadic<Placed>:$outputs);
  let extraClassDeclaration = [{
    /// The operand whose memory a result must take over, or null.
    ::mlir::OpOperand *getTiedOperand(unsigned result);
  }];
  let assemblyFormat = "(`start` $start^)? (`step` $step^)? $signature `on` $choice `(` $inputs `)` attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Mid_RepeatOp : Mid_Op<"repeat", [SingleBlock]> {
  let summary = "A counted loop: over layers, steps or chunks";
  let description = [{
    As `graph.repeat`. A carried value leaves in the layout in which it came. The machine advances
    addresses and never tiles, so each tile holds its part of every row of a stack, end to end.

    A repeat over chunks may be triangular: each repeat around it then adds its `advance` to the
    number of iterations, which starts at `first` and stays within `count`.
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntMinValue<2>]>:$count, Variadic<Placed>:$inputs,
                       OptionalAttr<I64Attr>:$first, OptionalAttr<DenseI64ArrayAttr>:$advance);
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$types, "int64_t":$count, "::mlir::ValueRange":$inputs),
                            [{ build($_builder, $_state, types, count, inputs, nullptr, nullptr); }]>];
  let results = (outs Variadic<Placed>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count `(` $inputs `)` `:` functional-type(operands, results) $region attr-dict";
  let hasRegionVerifier = 1;
}

def Mid_SliceOp : Mid_Op<"slice", [HasParent<"RepeatOp">]> {
  let summary = "This iteration's row of a stack, where it lies";
  let description = [{ As `graph.slice`. The operand's layout is that of the result, stacked. }];
  let arguments = (ins Placed:$source);
  let results = (outs Placed:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Mid_CopyOp : Mid_Op<"copy", [AllTypesMatch<["source", "result"]>]> {
  let summary = "The same value, in memory of its own";
  let description = [{
    Bufferisation puts one before each yield and store, so that those may happen one after another,
    and then drops all that it can.
  }];
  let arguments = (ins Placed:$source);
  let results = (outs Placed:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
}

def Mid_YieldOp : Mid_Op<"yield", [Terminator, HasParent<"RepeatOp">]> {
  let summary = "Ends the body of a repeat";
  let arguments = (ins Variadic<Placed>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // TILEC_DIALECT_MID_OPS_TD
