#ifndef TILEC_DIALECT_EXCHANGE_OPS_TD
#define TILEC_DIALECT_EXCHANGE_OPS_TD

include "tilec/Dialect/Record.td"

def Exchange_Dialect : Dialect {
  let name = "exchange";
  let cppNamespace = "::tilec::exchange";
  let summary = "The final program: phases of transfers between compute steps";
  let description = [{
    Steps name a buffer by its number, since their tables are dense arrays. Allocation gives each
    buffer one address.
  }];
  let dependentDialects = ["::tilec::graph::GraphDialect"];
}

class Exchange_Op<string mnemonic, list<Trait> traits = []> : Op<Exchange_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

def Exchange_SectionOp : Exchange_Op<"section", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "The next section of weight data, and how to make its bytes";
  let arguments = (ins RecordProp<"::tilec::WeightImage">:$image);
  let assemblyFormat = "$image attr-dict";
}

def Exchange_ResidentOp : Exchange_Op<"resident", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "The next resident weight: where the pieces of a section lie";
  let arguments = (ins RecordProp<"::tilec::Resident">:$resident);
  let assemblyFormat = "$resident attr-dict";
}

def Exchange_StateOp : Exchange_Op<"state", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "The next tensor of state: where in a resident the host finds its values";
  let arguments = (ins RecordProp<"::tilec::StateTensor">:$tensor);
  let assemblyFormat = "$tensor attr-dict";
  // Only the package's verifier has the residents at hand.
  let hasVerifier = 0;
}

def Exchange_SpillOp : Exchange_Op<"spill", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "The next array in the host's memory";
  let arguments = (ins RecordProp<"::tilec::Spill">:$spill);
  let assemblyFormat = "$spill attr-dict";
  let hasVerifier = 0;
}

def Exchange_BuffersOp : Exchange_Op<"buffers", [HasParent<"::mlir::func::FuncOp">]> {
  let summary = "A program's buffers. It is the function's first op";
  let arguments = (ins RecordProp<"::std::vector<::tilec::Buffer>">:$buffers);
  let assemblyFormat = "$buffers attr-dict";
}

def Exchange_ComputeOp : Exchange_Op<"compute"> {
  let summary = "A compute step: each tile runs its calls in order";
  let arguments = (ins RecordProp<"::std::vector<::tilec::TileCall>">:$calls);
  let assemblyFormat = "$calls attr-dict";
}

def Exchange_PhaseOp : Exchange_Op<"phase"> {
  let summary = "An exchange phase";
  let description = [{
    Each group moves one value, and says for which operation and why. A row of its table is
    (sender, source offset, destination offset, bytes, receiver set, paired) and, once the phase
    has a timetable, the cycle in which the transfer starts.

    ```mlir
    // Tile 0 sends 16 bytes of buffer 0 to buffer 1 on tiles 2 and 3, in cycle 5.
    exchange.phase [{from = 0, to = 1, receiver_starts = [0, 2], receiver_tiles = [2, 3],
                     transfers = dense<[[0, 0, 0, 16, 0, 0, 5]]> : tensor<1x7xi32>} ]
    ```

    Constraints:
    - Buffers, tiles and sets exist, and transfers move whole words.
    - All transfers have a start, or none has.
    - No side of a tile is held twice in one cycle. If the buffers have addresses, neither is a
      memory element, on any iteration of the repeats around the phase.
  }];
  let arguments = (ins RecordProp<"::std::vector<::tilec::TransferGroup>">:$groups);
  let assemblyFormat = "$groups attr-dict";
}

def Exchange_HostOp : Exchange_Op<"host"> {
  let summary = "A host step: inputs, outputs, streamed weights, loads or stores";
  let arguments = (ins RecordProp<"::tilec::Purpose">:$purpose,
                       RecordProp<"::std::vector<::tilec::HostGroup>">:$groups);
  let assemblyFormat = "$purpose $groups attr-dict";
}

def Exchange_RepeatOp : Exchange_Op<"repeat", [SingleBlock, NoTerminator, NoRegionArguments]> {
  let summary = "A counted loop over steps. Each repeat around it adds its `advance` to the count";
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$count,
                       OptionalAttr<DenseI64ArrayAttr>:$advance);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count $region attr-dict";
  let hasVerifier = 0;
}

#endif // TILEC_DIALECT_EXCHANGE_OPS_TD
