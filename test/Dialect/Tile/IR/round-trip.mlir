// RUN: %round-trip | FileCheck %s

#halves = {axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}
#all = {digits = [[8]], source = [{steps = [1]}]}

graph.expression @w {
  %w = graph.weight "w" : tensor<8xf32>
  graph.yield %w : tensor<8xf32>
}

// CHECK: func.func @main
func.func @main() attributes {tilec.interface = {inputs = [{name = "x", shape = [8]}]}} {
  // CHECK-NEXT: %[[A:.*]] = tile.alloc "a" bytes 16 tiles 2
  // CHECK-NEXT: %[[B:.*]] = tile.alloc "b" bytes 16 tiles 2
  %a = tile.alloc "a" bytes 16 tiles 2
  %b = tile.alloc "b" bytes 16 tiles 2
  // CHECK-NEXT: tile.host %[[A]] {layout = [[HALVES:{axes = .{block = 4, extent = 8, stride = 1}., order = .0., points = 2}]], view = [[ALL:.*]]}{{ *$}}
  tile.host %a {purpose = "input", port = 0, view = #all, layout = #halves}
  // CHECK-NEXT: %[[W:.*]] = tile.pinned {layers = ["w"], layout = [[HALVES]], view = [[ALL]]}
  %w = tile.pinned {layers = ["w"], view = #all, layout = #halves}
  // CHECK-NEXT: tile.fetch {keeping = "spread", layers = ["w"], layout = [[HALVES]], view = [[ALL]]} into %[[B]]
  tile.fetch {layers = ["w"], view = #all, layout = #halves, keeping = "spread"} into %b
  // CHECK-NEXT: tile.repeat 3 {
  tile.repeat 3 {
    // CHECK-NEXT: tile.move %[[A]] into %[[B]] {from = [[HALVES]], reason = "layout", to = [[HALVES]], view = [[ALL]]}
    tile.move %a into %b {from = #halves, view = #all, to = #halves, reason = "layout"}
    // CHECK-NEXT: tile.compute(%[[W]], %[[A]]) [
    // CHECK-NEXT:   {call = {kernel = "cast", reads = [{buffer = 0, type = "f32"}], width = 4, writes = [{buffer = 1, type = "f16"}]}, tiles = [0, 1]}]
    tile.compute(%w, %a) [
      {tiles = [0, 1], call = {kernel = "cast", width = 4, reads = [{buffer = 0, type = "f32"}], writes = [{buffer = 1, type = "f16"}]}}]
  }
  return
}

// CHECK: func.func @sized
func.func @sized() {
  // CHECK-NEXT: %[[A:.*]] = tile.alloc "a" tiles 2 : !tile.buffer<16>
  %a = tile.alloc "a" tiles 2 : !tile.buffer<16>
  %rows = tile.alloc "rows" tiles 2 : !tile.buffer<48>
  tile.repeat 3 {
    // CHECK: tile.move %[[A]] into {{.*}} to_advance = [16], {{.*}} : !tile.buffer<16>, !tile.buffer<48>
    tile.move %a into %rows {from = #halves, view = #all, to = #halves, to_advance = [16]}
        : !tile.buffer<16>, !tile.buffer<48>
  }
  return
}
