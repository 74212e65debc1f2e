// RUN: tile-opt %s --split-input-file --verify-diagnostics

// Blocks of 4 make two parts, which need a stride.
// expected-error @+1 {{the parts of axis 0 share a tile}}
#layout = #mid.layout<{axes = [{extent = 8, block = 4}], order = [0], points = 2}>

// -----

// The second part lies at 1 × 2.
// expected-error @+1 {{a shard lies at point 2, on a grid of 2}}
#layout = #mid.layout<{axes = [{extent = 8, block = 4, stride = 2}], order = [0], points = 2}>

// -----

// The order places both the panels and the positions in one.
// expected-error @+1 {{the order must name axis 0 twice}}
#layout = #mid.layout<{axes = [{extent = 32, block = 32, panel = 16}], order = [0]}>

// -----

// 2 chunks × 3 = 6.
// expected-error @+1 {{the chunks of axis 0 do not cover its 8 elements}}
#layout = #mid.layout<{axes = [{extent = 8, block = 3, period = 3, chunks = 2}], order = [0]}>

// -----

// A misspelt field is not ignored.
// expected-error @+1 {{unknown field 'blocks'}}
#layout = #mid.layout<{axes = [{extent = 8, blocks = 8}], order = [0]}>

// -----

func.func @no_layout() attributes {tilec.interface = {inputs = [{name = "x", shape = [8]}]}} {
  // expected-error @+1 {{must be a tensor with a layout of its shape and type}}
  %0 = mid.input 0 <[8] -> [d0]> : tensor<8xf32>
  return
}

// -----

!halves = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>>
func.func @no_such_port() attributes {tilec.interface = {inputs = [{name = "x", shape = [8]}]}} {
  // expected-error @+1 {{there is no port 1}}
  %0 = mid.input 1 <[8] -> [d0]> : !halves
  return
}

// -----

!copies = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 8}], order = [0], replicas = [{count = 2, stride = 1}], points = 2}>>
func.func @replicated_input() attributes {tilec.interface = {inputs = [{name = "x", shape = [8]}]}} {
  // expected-error @+1 {{the host exchanges each value with one tile, once}}
  %0 = mid.input 0 <[8] -> [d0]> : !copies
  return
}

// -----

!halves = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>>
func.func @broadcast_input() attributes {tilec.interface = {inputs = [{name = "x", shape = [8]}]}} {
  // expected-error @+1 {{the host exchanges each value with one tile, once}}
  %0 = mid.input 0 <[8] -> [0]> : !halves
  return
}

// -----

!chunk = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, period = 4, chunks = 2}], order = [0], serial = true}>>
graph.expression @w {
  %w = graph.weight "w" : tensor<8xf32>
  graph.yield %w : tensor<8xf32>
}
func.func @pinned_chunks() {
  // expected-error @+1 {{cannot be pinned one chunk at a time}}
  %0 = mid.constant "pinned" [@w] <[8] -> [d0]> : !chunk
  return
}

// -----

!halves = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>>
!copies = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 8}], order = [0], replicas = [{count = 2, stride = 1}], points = 2}>>
func.func @replicated_source(%x: !copies) {
  // expected-error @+1 {{a source must be whole, without replicas}}
  %0 = mid.redistribute "layout"(%x) [#graph.index<[8] -> [d0]>] : (!copies) -> !halves
  return
}

// -----

!halves = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>>
!chunk = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, period = 4, chunks = 2}], order = [0], serial = true}>>
func.func @chunks_of_nothing(%x: !halves) {
  // expected-error @+1 {{a serial result needs a source with the same chunks}}
  %0 = mid.redistribute "layout"(%x) [#graph.index<[8] -> [d0]>] : (!halves) -> !chunk
  return
}

// -----

!halves = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>>
// 4 + 3 is not 8.
func.func @short_concat(%x: !halves) {
  // expected-error @+1 {{its sources do not add up to its result along axis 0}}
  %0 = mid.redistribute "layout"(%x, %x) [#graph.index<[4] -> [d0]>, #graph.index<[3] -> [d0]>] : (!halves, !halves) -> !halves
  return
}

// -----

!halves = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>>
!whole = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 8}], order = [0]}>>
func.func @other_layout(%x: !whole) {
  // expected-error @+1 {{its layouts are not those that its choice gives}}
  %0 = mid.compute {task = {operands = [{shape = [8]}], results = [{shape = [8]}], program = "a = in0:f32; b = neg(a); yield b"}, stored = [[8]]}
      on {blocks = [4], grid_order = [0]}(%x) : (!whole) -> !halves
  return
}

// -----

!halves = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>>
// A row is a multiple of 8 bytes, which is 2 values of f32.
func.func @odd_block(%x: !halves) {
  // expected-error @+1 {{its axis 'd0' cannot have blocks of 3}}
  %0 = mid.compute {task = {operands = [{shape = [8]}], results = [{shape = [8]}], program = "a = in0:f32; b = neg(a); yield b"}, stored = [[8]]}
      on {blocks = [3], grid_order = [0]}(%x) : (!halves) -> !halves
  return
}

// -----

!halves = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>>
!whole = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 8}], order = [0]}>>
func.func @carried_value_moves(%x: !halves, %y: !whole) {
  // expected-error @+1 {{its operands, arguments, yields and results must have the same types}}
  %0 = mid.repeat 2(%x) : (!halves) -> !halves {
  ^body(%carried: !halves):
    mid.yield %y : !whole
  }
  return
}
