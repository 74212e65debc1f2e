#ifndef TILEC_DIALECT_TMTENSOR_OPS_TD
#define TILEC_DIALECT_TMTENSOR_OPS_TD

include "mlir/IR/OpBase.td"

def TMTensor_Dialect : Dialect {
  let name = "tm_tensor";
  let cppNamespace = "::tilec::tm_tensor";
  let summary = "Reads the four ops that torch-mlir leaves beside linalg, which upstream lacks";
}

class TMTensor_Op<string mnemonic, dag attributes, string prefix, string body>
    : Op<TMTensor_Dialect, mnemonic, [AttrSizedOperandSegments]> {
  let arguments = !con((ins Variadic<AnyRankedTensor>:$inputs, Variadic<AnyRankedTensor>:$outputs), attributes);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = !if(!empty(body), (region), (region SizedRegion<1>:$region));
  let assemblyFormat = prefix # [{
    (`ins` `(` $inputs^ `:` type($inputs) `)`)? `outs` `(` $outputs `:` type($outputs) `)`
  }] # body # " `->` type($results)";
}

def TMTensor_AttentionOp : TMTensor_Op<"attention",
    (ins OptionalAttr<F64Attr>:$scale, OptionalAttr<BoolAttr>:$is_causal), "attr-dict", "">;
def TMTensor_ScanOp : TMTensor_Op<"scan", (ins I64Attr:$dimension, BoolAttr:$inclusive),
    "`dimension` `(` $dimension `)` `inclusive` `(` $inclusive `)` attr-dict", "$region">;
def TMTensor_ScatterOp : TMTensor_Op<"scatter",
    (ins DenseI64ArrayAttr:$dimension_map, DefaultValuedAttr<BoolAttr, "true">:$unique_indices),
    "attr-dict `unique_indices` `(` $unique_indices `)`", "$region">;
def TMTensor_SortOp : TMTensor_Op<"sort", (ins I64Attr:$dimension),
    "attr-dict `dimension` `(` $dimension `)`", "$region">;

def TMTensor_YieldOp : Op<TMTensor_Dialect, "yield", [Terminator]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // TILEC_DIALECT_TMTENSOR_OPS_TD
