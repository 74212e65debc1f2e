// RUN: tile-opt %s --split-input-file --verify-diagnostics

#halves = {axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}
#all = {digits = [[8]], source = [{steps = [1]}]}
// A shard is 4 values of 4 bytes.
func.func @small_buffer() {
  %a = tile.alloc "a" bytes 16 tiles 2
  %b = tile.alloc "b" bytes 8 tiles 2
  // expected-error @+1 {{a shard of 16 bytes does not fit its buffer of 8}}
  tile.move %a into %b {from = #halves, view = #all, to = #halves}
  return
}

// -----

#halves = {axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}
#all = {digits = [[8]], source = [{steps = [1]}]}
func.func @move_in_place() {
  %a = tile.alloc "a" bytes 16 tiles 2
  // expected-error @+1 {{cannot move a buffer onto itself}}
  tile.move %a into %a {from = #halves, view = #all, to = #halves}
  return
}

// -----

#halves = {axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}
#all = {digits = [[8]], source = [{steps = [1]}]}
module attributes {tilec.target = {tiles = 1}} {
func.func @too_few_tiles(%a: !tile.buffer, %b: !tile.buffer) {
  // expected-error @+1 {{a layout needs 2 tiles, of 1}}
  tile.move %a into %b {from = #halves, view = #all, to = #halves}
  return
}
}

// -----

#halves = {axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}
#all = {digits = [[8]], source = [{steps = [1]}]}
func.func @no_such_port() {
  %a = tile.alloc "a" bytes 16 tiles 2
  // expected-error @+1 {{there is no port 0}}
  tile.host %a {purpose = "output", view = #all, layout = #halves}
  return
}

// -----

#halves = {axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}
#all = {digits = [[8]], source = [{steps = [1]}]}
func.func @missing_expression() {
  // expected-error @+1 {{there is no constant expression 'w' of f32}}
  %w = tile.pinned {layers = ["w"], view = #all, layout = #halves}
  return
}

// -----

#halves = {axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}
#all = {digits = [[8]], source = [{steps = [1]}]}
graph.expression @w {
  %w = graph.weight "w" : tensor<8xf32>
  graph.yield %w : tensor<8xf32>
}
func.func @pinned_is_spread() {
  // expected-error @+1 {{needs a pinned weight}}
  %w = tile.pinned {layers = ["w"], view = #all, layout = #halves, keeping = "spread"}
  return
}

// -----

#halves = {axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}
#all = {digits = [[8]], source = [{steps = [1]}]}
graph.expression @w {
  %w = graph.weight "w" : tensor<8xf32>
  graph.yield %w : tensor<8xf32>
}
func.func @fetched_is_pinned() {
  %a = tile.alloc "a" bytes 16 tiles 2
  // expected-error @+1 {{needs a spread or a streamed weight}}
  tile.fetch {layers = ["w"], view = #all, layout = #halves, keeping = "pinned"} into %a
  return
}

// -----

func.func @no_such_operand() {
  %a = tile.alloc "a" bytes 16 tiles 2
  // expected-error @+1 {{a call names buffer 1, of 1}}
  tile.compute(%a) [{tiles = [0, 1], call = {kernel = "fill", bytes = 16, writes = [{buffer = 1}]}}]
  return
}

// -----

// Without a target the machine is c600, of 1472 tiles.
func.func @no_such_tile() {
  %a = tile.alloc "a" bytes 16 tiles 2
  // expected-error @+1 {{a call's tiles must ascend, from 0 to at most 1471}}
  tile.compute(%a) [{tiles = [0, 1472], call = {kernel = "fill", bytes = 16, writes = [{buffer = 0}]}}]
  return
}

// -----

func.func @tiles_out_of_order() {
  %a = tile.alloc "a" bytes 16 tiles 2
  // expected-error @+1 {{a call's tiles must ascend}}
  tile.compute(%a) [{tiles = [1, 0], call = {kernel = "fill", bytes = 16, writes = [{buffer = 0}]}}]
  return
}

// -----

func.func @call_without_effect() {
  // expected-error @+1 {{a call must write something}}
  tile.compute() [{tiles = [0], call = {kernel = "fill", bytes = 16}}]
  return
}

// -----

#all = {digits = [[8]], source = [{steps = [1]}]}
#one = {axes = [{extent = 8, block = 8}], order = [0]}
func.func @last_row_lies_outside() {
  %a = tile.alloc "a" tiles 1 : !tile.buffer<32>
  %rows = tile.alloc "rows" tiles 1 : !tile.buffer<64>
  tile.repeat 3 {
    // expected-error @+1 {{a shard of 32 bytes does not fit its buffer of 64}}
    tile.move %a into %rows {from = #one, view = #all, to = #one, to_advance = [32]}
        : !tile.buffer<32>, !tile.buffer<64>
  }
  return
}

// -----

#all = {digits = [[8]], source = [{steps = [1]}]}
#one = {axes = [{extent = 8, block = 8}], order = [0]}
graph.expression @w {
  %w = graph.weight "w" : tensor<8xf32>
  graph.yield %w : tensor<8xf32>
}
func.func @weight_is_written() {
  %w = tile.pinned {layers = ["w"], view = #all, layout = #one} : !tile.buffer<32>
  // expected-error @+1 {{writes a pinned weight}}
  tile.compute(%w) [{tiles = [0], call = {kernel = "fill", bytes = 32, writes = [{buffer = 0}]}}] : !tile.buffer<32>
  return
}
