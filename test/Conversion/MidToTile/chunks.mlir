// RUN: tile-opt %s --mid-to-tile | FileCheck %s
// RUN: tile-opt %s --loop-over-chunks | tile-opt | FileCheck %s --check-prefix=LOOP

// A 4 × 48 × 16 product in f16 on one tile, in three chunks of one panel.
!x = tensor<4x48xf16, #mid.layout<{type = "f16", order = [1, 0, 1],
    axes = [{extent = 4, block = 4}, {extent = 48, block = 16, panel = 16, period = 16, chunks = 3}]}>>
!xChunk = tensor<4x48xf16, #mid.layout<{type = "f16", order = [1, 0, 1], serial = true,
    axes = [{extent = 4, block = 4}, {extent = 48, block = 16, panel = 16, period = 16, chunks = 3}]}>>
!wChunk = tensor<16x48xf16, #mid.layout<{type = "f16", order = [0, 1, 0, 1], serial = true,
    axes = [{extent = 16, block = 16, panel = 16}, {extent = 48, block = 16, panel = 16, period = 16, chunks = 3}]}>>
!y = tensor<4x16xf16, #mid.layout<{type = "f16", order = [1, 0, 1],
    axes = [{extent = 4, block = 4}, {extent = 16, block = 16, panel = 16}]}>>

graph.expression @w {
  %w = graph.weight "w" : tensor<16x48xf16>
  graph.yield %w : tensor<16x48xf16>
}

// A chunk of x is 4 × 16 × 2 = 128 bytes, and one of the weights 16 × 16 × 2 = 512.
// CHECK:      %[[X:.*]] = tile.alloc "input x 4x48xf16" {{.*}}: !tile.buffer<384>
// CHECK:      kernel = "fill"
// CHECK:      tile.repeat 3 {
// CHECK-NEXT:   %[[LEFT:.*]] = tile.alloc "operand 0 4x48xf16" {{.*}}: !tile.buffer<128>
// CHECK-NEXT:   tile.move %[[X]] into %[[LEFT]] {advance = [128],
// CHECK-NEXT:   %[[W:.*]] = tile.alloc "weights 16x48xf16" {{.*}}: !tile.buffer<512>
// CHECK-NEXT:   tile.fetch {{.*}} into %[[W]]
// CHECK-NEXT:   tile.compute(%[[LEFT]], %[[W]], %{{.*}}) [
// CHECK-NEXT:     accumulate = true, inner = 16, kernel = "gemm", {{.*}} rows = 4, width = 16,

// LOOP:      %[[ZEROS:.*]] = mid.compute start
// LOOP-NEXT: mid.repeat 3(%[[ZEROS]])
// LOOP-NEXT: ^bb0(%[[SUM:.*]]: tensor
// LOOP-NEXT:   %[[LEFT:.*]] = mid.redistribute
// LOOP-NEXT:   %[[W:.*]] = mid.constant
// LOOP-NEXT:   mid.compute step {{.*}}(%[[LEFT]], %[[W]], %[[SUM]])
func.func @main() attributes {tilec.interface = {inputs = [{name = "x", type = "f16", shape = [4, 48]}],
                                                 outputs = [{name = "y", type = "f16", shape = [4, 16]}]}} {
  %x = mid.input 0 <[4, 48] -> [d0, d1]> : !x
  %left = mid.redistribute "inputs"(%x) [#graph.index<[4, 48] -> [d0, d1]>] : (!x) -> !xChunk
  %w = mid.constant "spread" [@w] <[16, 48] -> [d0, d1]> : !wChunk
  %y = mid.compute {stored = [[4, 48], [16, 48]],
                    task = {kind = "contract", results = [{element = "f16", shape = [4, 16]}],
                            operands = [{element = "f16", shape = [4, 48]}, {element = "f16", shape = [16, 48]}]}}
      on {blocks = [4, 16, 16], chunks = 3, grid_order = [0, 1, 2]}(%left, %w) : (!xChunk, !wChunk) -> !y
  mid.output %y to 0 <[4, 16] -> [d0, d1]> : !y
  return
}
