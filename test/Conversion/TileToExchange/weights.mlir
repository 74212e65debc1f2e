// RUN: rm -rf %t && split-file %s %t
// RUN: cat %t/layers.mlir %t/spread.mlir | tile-opt --tile-to-exchange=tiles=4 | FileCheck %s --check-prefix=SPREAD
// RUN: cat %t/layers.mlir %t/streamed.mlir | tile-opt --tile-to-exchange=tiles=4 | FileCheck %s --check-prefix=STREAMED

//--- layers.mlir
// Two layers of 4096 bytes, each needed whole on all four tiles.
#everywhere = {axes = [{extent = 1024, block = 1024}], order = [0], replicas = [{count = 4, stride = 1}], points = 4}
#all = {digits = [[1024]], source = [{steps = [1]}]}
graph.expression @first {
  %w = graph.weight "first" : tensor<1024xf32>
  graph.yield %w : tensor<1024xf32>
}
graph.expression @second {
  %w = graph.weight "second" : tensor<1024xf32>
  graph.yield %w : tensor<1024xf32>
}

//--- spread.mlir
// A tile keeps 4096 / 4 = 1024 bytes of each layer, and the repeat steps from one to the next.
// SPREAD: exchange.resident {bytes = 2048, name = "w", offsets = [0, 2048, 4096, 6144], tiles = [0, 1, 2, 3]}
// SPREAD: exchange.repeat 2 {
// SPREAD-NEXT: exchange.phase [
// SPREAD-NEXT: from_advance = [1024], reason = "weights", {{.*}} receiver_tiles = [0, 1, 2, 3],
// SPREAD-SAME{LITERAL}: dense<[[0, 0, 0, 1024, 0, 1], [1, 0, 1024, 1024, 0, 1], [2, 0, 2048, 1024, 0, 1], [3, 0, 3072, 1024, 0, 1]]>
func.func @main() {
  tile.repeat 2 {
    %w = tile.alloc "weights" bytes 4096 tiles 4
    tile.fetch {name = "w", keeping = "spread", layers = ["first", "second"], view = #all, layout = #everywhere} into %w
  }
  return
}

//--- streamed.mlir
// The host sends the same pieces, just before their multicast.
// STREAMED-NOT: exchange.resident
// STREAMED: exchange.repeat 2 {
// STREAMED-NEXT: exchange.host "stream" [
// STREAMED-NEXT: runs = [{bytes = 1024}, {bytes = 1024, section_offset = 2048, tile = 1}, {{.*}} section_advance = [1024]
// STREAMED-NEXT: exchange.phase
func.func @main() {
  tile.repeat 2 {
    %w = tile.alloc "weights" bytes 4096 tiles 4
    tile.fetch {name = "w", keeping = "streamed", layers = ["first", "second"], view = #all, layout = #everywhere} into %w
  }
  return
}
