// RUN: %round-trip | FileCheck %s

#halves = {axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}
#all = {digits = [[8]], source = [{steps = [1]}]}

graph.expression @w {
  %w = graph.weight "w" : tensor<8xf32>
  graph.yield %w : tensor<8xf32>
}

// CHECK: exchange.section {layers = ["w"], layout = {axes = [{block = 4, extent = 8, stride = 1}], order = [0], points = 2}, name = "w", view =
exchange.section {name = "w", layers = ["w"], view = #all, layout = #halves}
// CHECK-NEXT: exchange.resident {bytes = 32, name = "w", offsets = [0, 32], pinned = true, tiles = [0, 1]}
exchange.resident {name = "w", bytes = 32, pinned = true, tiles = [0, 1], offsets = [0, 32]}

// CHECK-NEXT: func.func @main
func.func @main() {
  // CHECK-NEXT: exchange.buffers [
  // CHECK-NEXT:   {bytes = 32, name = "w", resident = 0},
  // CHECK-NEXT:   {address = 524288, bytes = 16, name = "a"}]
  exchange.buffers [{name = "w", bytes = 32, resident = 0}, {name = "a", bytes = 16, address = 0x80000}]
  // CHECK-NEXT: exchange.host "input" [
  // CHECK-NEXT:   {buffer = 1, runs = [{bytes = 16, tile = 2}], type = "f32"}]
  exchange.host "input" [{buffer = 1, type = "f32", runs = [{tile = 2, bytes = 16}]}]
  // CHECK-NEXT: exchange.repeat 2 {
  exchange.repeat 2 {
    // CHECK-NEXT: exchange.phase [
    // CHECK-NEXT:   {from = 0, from_advance = [16], reason = "weights", receiver_starts = [0, 2], receiver_tiles = [2, 3], to = 1,
    // CHECK-SAME{LITERAL}: transfers = dense<[[1, 0, 0, 16, 0, 1]]> : tensor<1x6xi32>}]
    exchange.phase [{reason = "weights", from = 0, from_advance = [16], to = 1, receiver_starts = [0, 2], receiver_tiles = [2, 3],
                     transfers = dense<[[1, 0, 0, 16, 0, 1]]> : tensor<1x6xi32>}]
    // CHECK-NEXT: exchange.compute [
    // CHECK-NEXT:   {call = {bytes = 16, kernel = "fill", pattern = -1, writes = [{buffer = 1}]}, tiles = [2, 3]}]
    exchange.compute [{tiles = [2, 3], call = {kernel = "fill", bytes = 16, pattern = -1, writes = [{buffer = 1}]}}]
  }
  return
}
