#ifndef TILEC_DIALECT_TILE_OPS_TD
#define TILEC_DIALECT_TILE_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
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
  let description = [{
    `!tile.buffer<128>` has 128 bytes on each tile. Text of release 0.1 names no types: its buffers
    have no size in their type, and `tile.alloc` gives it as `bytes`.
  }];
  let parameters = (ins DefaultValuedParameter<"int64_t", "0">:$bytes);
  let assemblyFormat = "(`<` $bytes^ `>`)?";
}

class Tile_Op<string mnemonic, list<Trait> traits = []> : Op<Tile_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

defvar HasOwnEffects = DeclareOpInterfaceMethods<MemoryEffectsOpInterface>;

def Tile_AllocOp : Tile_Op<"alloc"> {
  let summary = "A transient buffer, live from its first use to its last";
  let description = [{
    `tiles` says how many tiles hold something in it, for reports.

    ```mlir
    %x = tile.alloc "input x" tiles 2 : !tile.buffer<128>
    ```
  }];
  let arguments = (ins StrAttr:$label, OptionalAttr<I64Attr>:$bytes, I64Attr:$tiles);
  let results = (outs Res<Tile_BufferType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$label (`bytes` $bytes^)? `tiles` $tiles attr-dict custom<Sizes>(type($result))";
}

class Tile_ResidentOp<string mnemonic> : Tile_Op<mnemonic, [Pure]> {
  let arguments = (ins RecordProp<"::tilec::WeightImage">:$image);
  let results = (outs Tile_BufferType:$result);
  let assemblyFormat = "$image attr-dict custom<Sizes>(type($result))";
}

def Tile_PinnedOp : Tile_ResidentOp<"pinned"> {
  let summary = "The resident buffer in which kernels read a weight";
  let description = [{ Its layers lie end to end. No op may write it. }];
}

def Tile_StateOp : Tile_ResidentOp<"state"> {
  let summary = "The buffer of some state, which keeps its bytes from one run to the next";
  let description = [{
    The image's layers name the tensors that lie end to end in it. A function has one such op for
    them, and all functions give it the same image.
  }];
}

def Tile_FetchOp : Tile_Op<"fetch"> {
  let summary = "Multicasts a spread or streamed weight into a buffer";
  let description = [{
    If the image's layout is serial, the innermost repeat picks the chunk. If it has several layers,
    the next repeat picks one. `outer` and `held` are as for `mid.constant`.
  }];
  let arguments = (ins RecordProp<"::tilec::WeightImage">:$image,
                       Arg<Tile_BufferType, "", [MemWrite]>:$destination,
                       DefaultValuedAttr<I64Attr, "0">:$outer, UnitAttr:$held);
  let assemblyFormat = "$image `into` $destination attr-dict custom<Sizes>(type($destination))";
}

def Tile_MoveOp : Tile_Op<"move"> {
  let summary = "Brings a view of one buffer's tensor into another buffer";
  let description = [{
    Each tensor must fit its buffer on every iteration. The two may share a buffer only as different
    tensors of state.

    ```mlir
    tile.move %a into %b {from = #rows, view = #all, to = #columns} : !tile.buffer<64>, !tile.buffer<64>
    ```
  }];
  let arguments = (ins RecordProp<"::tilec::MoveSpec">:$spec, Arg<Tile_BufferType, "", [MemRead]>:$source,
                       Arg<Tile_BufferType, "", [MemWrite]>:$destination);
  let assemblyFormat = "$source `into` $destination $spec attr-dict custom<Sizes>(type($source), type($destination))";
}

def Tile_HostOp : Tile_Op<"host", [HasOwnEffects]> {
  let summary = "The host writes a view of one of its arrays into a buffer, or reads it from there";
  let description = [{
    Wherever they stand, inputs arrive before all else and outputs leave last. Loads and stores
    happen where they stand, and name their array as `graph.load` does.
  }];
  let arguments = (ins RecordProp<"::tilec::HostSpec">:$spec, Tile_BufferType:$buffer);
  let assemblyFormat = "$buffer $spec attr-dict custom<Sizes>(type($buffer))";
}

def Tile_ComputeOp : Tile_Op<"compute", [HasOwnEffects]> {
  let summary = "Kernel calls, each on a group of tiles";
  let description = [{
    A call's `buffer` numbers count the op's operands. It reads and writes what its calls do.
  }];
  let arguments = (ins RecordProp<"::std::vector<::tilec::TileCall>">:$calls, Variadic<Tile_BufferType>:$buffers);
  let assemblyFormat = "`(` $buffers `)` $calls attr-dict custom<AllSizes>(ref($buffers), type($buffers))";
}

def Tile_RepeatOp : Tile_Op<"repeat", [RecursiveMemoryEffects, SingleBlock, NoTerminator, NoRegionArguments]> {
  let summary = "A counted loop. An `advance`, of its count too, has one stride for each repeat around it";
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$count,
                       OptionalAttr<DenseI64ArrayAttr>:$advance);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count $region attr-dict";
  let hasVerifier = 0;
}

#endif // TILEC_DIALECT_TILE_OPS_TD
