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
  let description = [{ The host sends each value to one tile, so nothing may repeat. }];
  let arguments = (ins I64Attr:$port, ViewAttr:$view);
  let results = (outs Placed:$result);
  let assemblyFormat = "$port $view attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Mid_OutputOp : Mid_Op<"output"> {
  let summary = "Hands a result to the host";
  let description = [{ The operand is the view `view` of the output port, which only reorders. }];
  let arguments = (ins Placed:$source, I64Attr:$port, ViewAttr:$view);
  let assemblyFormat = "$source `to` $port $view attr-dict `:` type($source)";
  let hasVerifier = 1;
}

def Mid_ConstantOp : Mid_Op<"constant", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A view of a constant expression, in the layout in which it is read";
  let description = [{
    It is "pinned" there, or "spread" over the tiles and multicast, or "streamed" from the host.
  }];
  let arguments = (ins RecordProp<"::tilec::Keeping">:$keeping, FlatSymbolRefArrayAttr:$layers,
                       ViewAttr:$view, DefaultValuedAttr<I64Attr, "0">:$fill, UnitAttr:$per_chip);
  let results = (outs Placed:$result);
  let assemblyFormat = "$keeping $layers $view attr-dict `:` type($result)";
}

def Mid_RedistributeOp : Mid_Op<"redistribute"> {
  let summary = "Moves a view of a value into another layout";
  let description = [{
    It is free when nothing moves. Several sources make a concatenation along `axis`. No source has
    replicas. If the result is serial, its user's loop moves one chunk at a time, and the source
    holds all of them.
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
  }];
  let arguments = (ins RecordProp<"::tilec::Signature">:$signature, RecordProp<"::tilec::Choice">:$choice,
                       Variadic<Placed>:$inputs);
  let results = (outs Variadic<Placed>:$outputs);
  let assemblyFormat = "$signature `on` $choice `(` $inputs `)` attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Mid_RepeatOp : Mid_Op<"repeat", [SingleBlock]> {
  let summary = "As `graph.repeat`. A carried value leaves in the layout in which it came";
  let arguments = (ins ConfinedAttr<I64Attr, [IntMinValue<2>]>:$count, Variadic<Placed>:$inputs);
  let results = (outs Variadic<Placed>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count `(` $inputs `)` `:` functional-type(operands, results) $region attr-dict";
  let hasRegionVerifier = 1;
}

def Mid_YieldOp : Mid_Op<"yield", [Terminator, HasParent<"RepeatOp">]> {
  let arguments = (ins Variadic<Placed>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif // TILEC_DIALECT_MID_OPS_TD
