// RUN: tile-opt %s --split-input-file --verify-diagnostics

// A transfer is (sender, source offset, destination offset, bytes, receiver set, paired).

func.func @no_buffers() {
  // expected-error @+1 {{must lie in a function that starts with its buffers}}
  exchange.compute [{tiles = [0], call = {kernel = "fill", bytes = 16, writes = [{buffer = 0}]}}]
  return
}

// -----

func.func @no_such_buffer() {
  exchange.buffers [{name = "a", bytes = 16}, {name = "b", bytes = 16}]
  // expected-error @+1 {{names buffer 2, of 2}}
  exchange.phase [{from = 0, to = 2, receiver_starts = [0, 1], receiver_tiles = [1], transfers = dense<[[0, 0, 0, 16, 0, 0]]> : tensor<1x6xi32>}]
  return
}

// -----

func.func @half_a_word() {
  exchange.buffers [{name = "a", bytes = 16}, {name = "b", bytes = 16}]
  // expected-error @+1 {{a transfer moves whole words, and at least one}}
  exchange.phase [{from = 0, to = 1, receiver_starts = [0, 1], receiver_tiles = [1], transfers = dense<[[0, 0, 0, 6, 0, 0]]> : tensor<1x6xi32>}]
  return
}

// -----

func.func @misaligned_source() {
  exchange.buffers [{name = "a", bytes = 16}, {name = "b", bytes = 16}]
  // expected-error @+1 {{a transfer moves whole words, and at least one}}
  exchange.phase [{from = 0, to = 1, receiver_starts = [0, 1], receiver_tiles = [1], transfers = dense<[[0, 2, 0, 8, 0, 0]]> : tensor<1x6xi32>}]
  return
}

// -----

func.func @no_such_sender() {
  exchange.buffers [{name = "a", bytes = 16}, {name = "b", bytes = 16}]
  // expected-error @+1 {{names tile 1472, of 1472}}
  exchange.phase [{from = 0, to = 1, receiver_starts = [0, 1], receiver_tiles = [1], transfers = dense<[[1472, 0, 0, 16, 0, 0]]> : tensor<1x6xi32>}]
  return
}

// -----

func.func @no_such_receiver_set() {
  exchange.buffers [{name = "a", bytes = 16}, {name = "b", bytes = 16}]
  // expected-error @+1 {{names receiver set 1, of 1}}
  exchange.phase [{from = 0, to = 1, receiver_starts = [0, 1], receiver_tiles = [1], transfers = dense<[[0, 0, 0, 16, 1, 0]]> : tensor<1x6xi32>}]
  return
}

// -----

func.func @receiver_in_no_set() {
  exchange.buffers [{name = "a", bytes = 16}, {name = "b", bytes = 16}]
  // expected-error @+1 {{its receiver sets must cover its list of receivers, in order}}
  exchange.phase [{from = 0, to = 1, receiver_starts = [0, 1], receiver_tiles = [1, 2], transfers = dense<[[0, 0, 0, 16, 0, 0]]> : tensor<1x6xi32>}]
  return
}

// -----

func.func @receiver_twice() {
  exchange.buffers [{name = "a", bytes = 16}, {name = "b", bytes = 16}]
  // expected-error @+1 {{the tiles of receiver set 0 must ascend}}
  exchange.phase [{from = 0, to = 1, receiver_starts = [0, 2], receiver_tiles = [1, 1], transfers = dense<[[0, 0, 0, 16, 0, 0]]> : tensor<1x6xi32>}]
  return
}

// -----

func.func @short_row() {
  exchange.buffers [{name = "a", bytes = 16}, {name = "b", bytes = 16}]
  // expected-error @+2 {{invalid value for property groups}}
  // expected-error @+1 {{a table of transfers has six columns of i32, or seven with the starts}}
  exchange.phase [{from = 0, to = 1, receiver_starts = [0, 1], receiver_tiles = [1], transfers = dense<[[0, 0, 0, 16, 0]]> : tensor<1x5xi32>}]
  return
}

// -----

func.func @host_run_on_no_tile() {
  exchange.buffers [{name = "a", bytes = 16}, {name = "b", bytes = 16}]
  // expected-error @+1 {{names tile 2000, of 1472}}
  exchange.host "input" [{buffer = 0, runs = [{tile = 2000, bytes = 16}]}]
  return
}

// -----

func.func @no_such_resident() {
  // expected-error @+1 {{names resident 0, of 0}}
  exchange.buffers [{name = "w", bytes = 16, resident = 0}]
  return
}

// -----

// expected-error @+1 {{needs an offset for each tile}}
exchange.resident {name = "w", bytes = 16, tiles = [0, 1], offsets = [0]}
