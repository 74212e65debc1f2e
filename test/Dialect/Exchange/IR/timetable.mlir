// RUN: tile-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// A transfer is (sender, source offset, destination offset, bytes, receiver set, paired, start).
// One of 16 bytes is 16 / 4 + 2 = 6 cycles long.

// CHECK-LABEL: @back_to_back
// CHECK{LITERAL}: dense<[[0, 0, 0, 16, 0, 0, 0], [0, 0, 0, 16, 1, 0, 6]]> : tensor<2x7xi32>
func.func @back_to_back() {
  exchange.buffers [{name = "a", bytes = 16}, {name = "b", bytes = 16}]
  exchange.phase [{from = 0, to = 1, receiver_starts = [0, 1, 2], receiver_tiles = [1, 2],
                   transfers = dense<[[0, 0, 0, 16, 0, 0, 0], [0, 0, 0, 16, 1, 0, 6]]> : tensor<2x7xi32>}]
  return
}

// -----

func.func @one_cycle_early() {
  exchange.buffers [{name = "a", bytes = 16}, {name = "b", bytes = 16}]
  // expected-error-re @+1 {{tile 0: two transfers hold its sending side in cycle 5{{[[:space:]]+}}note: transfer 0 of group 0 {{.*[[:space:]]+}}note: transfer 1 of group 0}}
  exchange.phase [{from = 0, to = 1, receiver_starts = [0, 1, 2], receiver_tiles = [1, 2],
                   transfers = dense<[[0, 0, 0, 16, 0, 0, 0], [0, 0, 0, 16, 1, 0, 5]]> : tensor<2x7xi32>}]
  return
}

// -----

// Tile 1 sends from cycle 25, just as tile 0's first word reaches it. The second iteration writes
// 0x8000 further on, in the element that tile 1 reads.
func.func @one_element_on_a_later_iteration() {
  exchange.buffers [{name = "a", bytes = 16, address = 0x88010}, {name = "b", bytes = 0x8010, address = 0x80000}]
  exchange.repeat 2 {
    // expected-error @+1 {{tile 1: two transfers hold the memory element of 0x88010 in cycle 25 of iteration 1}}
    exchange.phase [{from = 0, to = 1, to_advance = [0x8000], receiver_starts = [0, 1, 2], receiver_tiles = [1, 2],
                     transfers = dense<[[0, 0, 0, 16, 0, 0, 0], [1, 0, 0, 16, 1, 0, 25]]> : tensor<2x7xi32>}]
  }
  return
}

// -----

func.func @some_starts() {
  exchange.buffers [{name = "a", bytes = 16}, {name = "b", bytes = 16}]
  // expected-error @+1 {{transfer 0 of group 0 (16 bytes from tile 0 to tile 1) has no start}}
  exchange.phase [{from = 0, to = 1, receiver_starts = [0, 1], receiver_tiles = [1], transfers = dense<[[0, 0, 0, 16, 0, 0]]> : tensor<1x6xi32>},
                  {from = 0, to = 1, receiver_starts = [0, 1], receiver_tiles = [3], transfers = dense<[[2, 0, 0, 16, 0, 0, 0]]> : tensor<1x7xi32>}]
  return
}
