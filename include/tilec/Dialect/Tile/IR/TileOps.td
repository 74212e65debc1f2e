#ifndef TILEC_DIALECT_TILE_OPS_TD
#define TILEC_DIALECT_TILE_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "tilec/Dialect/Record.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::tilec::tile";
  let summary = "What each tile runs: kernel calls on buffers, with moves still symbolic";
  let dependentDialects = ["::tilec::graph::GraphDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Tile_BufferType : TypeDef<Tile_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "Memory at one address on each tile that uses it";
}

class Tile_Op<string mnemonic, list<Trait> traits = []> : Op<Tile_Dialect, mnemonic, traits>;

def Tile_AllocOp : Tile_Op<"alloc"> {
  let summary = "A transient buffer, live from its first use to its last";
  let arguments = (ins StrAttr:$label, ConfinedAttr<I64Attr, [IntPositive]>:$bytes, I64Attr:$tiles);
  let results = (outs Tile_BufferType:$result);
  let assemblyFormat = "$label `bytes` $bytes `tiles` $tiles attr-dict";
}

def Tile_PinnedOp : Tile_Op<"pinned"> {
  let summary = "The resident buffer in which kernels read a weight";
  let arguments = (ins RecordProp<"::tilec::WeightImage">:$image);
  let results = (outs Tile_BufferType:$result);
  let assemblyFormat = "$image attr-dict";
  let hasVerifier = 1;
}

def Tile_FetchOp : Tile_Op<"fetch"> {
  let summary = "Multicasts a spread or streamed weight into a buffer";
  let description = [{
    If the image has several layers, the outermost repeat picks one. If its layout is serial, the
    innermost repeat picks the chunk.
  }];
  let arguments = (ins RecordProp<"::tilec::WeightImage">:$image, Tile_BufferType:$destination);
  let assemblyFormat = "$image `into` $destination attr-dict";
  let hasVerifier = 1;
}

def Tile_MoveOp : Tile_Op<"move"> {
  let summary = "Brings a view of one buffer's tensor into another buffer";
  let arguments = (ins RecordProp<"::tilec::MoveSpec">:$spec, Tile_BufferType:$source,
                       Tile_BufferType:$destination);
  let assemblyFormat = "$source `into` $destination $spec attr-dict";
  let hasVerifier = 1;
}

def Tile_HostOp : Tile_Op<"host"> {
  let summary = "The host writes a view of an input into a buffer, or reads an output from one";
  let arguments = (ins RecordProp<"::tilec::HostSpec">:$spec, Tile_BufferType:$buffer);
  let assemblyFormat = "$buffer $spec attr-dict";
  let hasVerifier = 1;
}

def Tile_ComputeOp : Tile_Op<"compute"> {
  let summary = "Kernel calls, each on a group of tiles";
  let description = [{ A call's `buffer` numbers count the op's operands. }];
  let arguments = (ins RecordProp<"::std::vector<::tilec::TileCall>">:$calls, Variadic<Tile_BufferType>:$buffers);
  let assemblyFormat = "`(` $buffers `)` $calls attr-dict";
  let hasVerifier = 1;
}

def Tile_RepeatOp : Tile_Op<"repeat", [SingleBlock, NoTerminator, NoRegionArguments]> {
  let summary = "A counted loop, over layers or over chunks";
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$count);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count $region attr-dict";
}

#endif // TILEC_DIALECT_TILE_OPS_TD
