// RUN: tile-opt %s --mid-to-tile | FileCheck %s

// 8 values of f32: 16 bytes on each of two tiles, or 32 on one.
!halves = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>>
!matrix = tensor<2x4xf32, #mid.layout<{axes = [{extent = 2, stride = 1}, {extent = 4, block = 4}], order = [0, 1], points = 2}>>
!whole = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 8}], order = [0]}>>
!stack = tensor<2x8xf32, #mid.layout<{axes = [{extent = 2, block = 2}, {extent = 8, block = 4, stride = 1}], order = [0, 1], points = 2}>>
#ports = {inputs = [{name = "x", shape = [8]}], outputs = [{name = "y", shape = [8]}, {name = "z", shape = [8]}]}
#negate = {task = {operands = [{shape = [8]}], results = [{shape = [8]}], program = "a = in0:f32; b = neg(a); yield b"}, stored = [[8]]}
#byHalves = {blocks = [4], grid_order = [0]}

// CHECK-LABEL: @in_place
// CHECK-NEXT: %[[X:.*]] = tile.alloc "input x 8xf32" tiles 2 {{.*}}: !tile.buffer<16>
// CHECK-NEXT: tile.host %[[X]]
// CHECK-NEXT: tile.compute(%[[X]]) [
// CHECK-NEXT:   kernel = "map", {{.*}} width = 4, {{.*}} tiles = [0, 1]}
// CHECK-NEXT: tile.host %[[X]] {{.*}}purpose = "output"
func.func @in_place() attributes {tilec.interface = #ports} {
  %x = mid.input 0 <[8] -> [d0]> : !halves
  %y = mid.compute #negate on #byHalves (%x) : (!halves) -> !halves
  mid.output %y to 0 <[8] -> [d0]> : !halves
  return
}

// CHECK-LABEL: @operand_needed_later
// CHECK-NEXT: %[[X:.*]] = tile.alloc "input x 8xf32"
// CHECK:      %[[Y:.*]] = tile.alloc "result 8xf32" tiles 2 {{.*}}: !tile.buffer<16>
// CHECK-NEXT: tile.compute(%[[X]], %[[Y]])
func.func @operand_needed_later() attributes {tilec.interface = #ports} {
  %x = mid.input 0 <[8] -> [d0]> : !halves
  %y = mid.compute #negate on #byHalves (%x) : (!halves) -> !halves
  mid.output %y to 0 <[8] -> [d0]> : !halves
  mid.output %x to 1 <[8] -> [d0]> : !halves
  return
}

// Row r of the matrix is half r of the vector, so nothing moves.
// CHECK-LABEL: @free_reshape
// CHECK-NEXT: %[[X:.*]] = tile.alloc
// CHECK-NEXT: tile.host %[[X]]
// CHECK-NEXT: tile.host %[[X]] {{.*}}purpose = "output"
func.func @free_reshape() attributes {tilec.interface = #ports} {
  %x = mid.input 0 <[8] -> [d0]> : !halves
  %y = mid.redistribute "layout"(%x) [#graph.index<[2, 4] -> [4 * d0 + d1]>] : (!halves) -> !matrix
  mid.output %y to 0 <[2, 4] -> [4 * d0 + d1]> : !matrix
  return
}

// The second piece starts after the first one's 3 values.
// CHECK-LABEL: @concatenation
// CHECK:      %[[Y:.*]] = tile.alloc "copy in another layout 8xf32" tiles 1 {{.*}}: !tile.buffer<32>
// CHECK-NEXT: tile.move %[[X:.*]] into %[[Y]] {{.*}} offsets = [0],
// CHECK-NEXT: tile.move %[[X]] into %[[Y]] {{.*}} offsets = [3],
func.func @concatenation() attributes {tilec.interface = #ports} {
  %x = mid.input 0 <[8] -> [d0]> : !halves
  %y = mid.redistribute "layout"(%x, %x) [#graph.index<[3] -> [d0 + 5]>, #graph.index<[5] -> [d0]>] : (!halves, !halves) -> !whole
  mid.output %y to 0 <[8] -> [d0]> : !whole
  return
}

// CHECK-LABEL: @carried_in_place
// CHECK-NEXT: %[[X:.*]] = tile.alloc
// CHECK-NEXT: tile.host
// CHECK-NEXT: tile.repeat 3 {
// CHECK-NEXT:   tile.compute(%[[X]])
// CHECK-NOT:    tile.move
// CHECK:      tile.host %[[X]]
func.func @carried_in_place() attributes {tilec.interface = #ports} {
  %x = mid.input 0 <[8] -> [d0]> : !halves
  %y = mid.repeat 3(%x) : (!halves) -> !halves {
  ^body(%carried: !halves):
    %next = mid.compute #negate on #byHalves (%carried) : (!halves) -> !halves
    mid.yield %next : !halves
  }
  mid.output %y to 0 <[8] -> [d0]> : !halves
  return
}

// CHECK-LABEL: @starting_value_needed_later
// CHECK-NEXT: %[[X:.*]] = tile.alloc "input x 8xf32"
// CHECK:      %[[CARRIED:.*]] = tile.alloc "carried 8xf32"
// CHECK-NEXT: tile.move %[[X]] into %[[CARRIED]]
// CHECK-NEXT: tile.repeat 3 {
// CHECK-NEXT:   tile.compute(%[[CARRIED]])
func.func @starting_value_needed_later() attributes {tilec.interface = #ports} {
  %x = mid.input 0 <[8] -> [d0]> : !halves
  %y = mid.repeat 3(%x) : (!halves) -> !halves {
  ^body(%carried: !halves):
    %next = mid.compute #negate on #byHalves (%carried) : (!halves) -> !halves
    mid.yield %next : !halves
  }
  mid.output %y to 0 <[8] -> [d0]> : !halves
  mid.output %x to 1 <[8] -> [d0]> : !halves
  return
}

// Three copies, through a buffer of its own.
// CHECK-LABEL: @values_change_places
// CHECK:      tile.repeat 3 {
// CHECK-NEXT:   %[[SPARE:.*]] = tile.alloc "copy 8xf32"
// CHECK-NEXT:   tile.move %[[ONE:.*]] into %[[SPARE]]
// CHECK-NEXT:   tile.move %[[OTHER:.*]] into %[[ONE]]
// CHECK-NEXT:   tile.move %[[SPARE]] into %[[OTHER]]
// CHECK-NEXT: {{^ *[}]}}
func.func @values_change_places() attributes {tilec.interface = #ports} {
  %x = mid.input 0 <[8] -> [d0]> : !halves
  %minus = mid.compute #negate on #byHalves (%x) : (!halves) -> !halves
  %y, %z = mid.repeat 3(%x, %minus) : (!halves, !halves) -> (!halves, !halves) {
  ^body(%a: !halves, %b: !halves):
    mid.yield %b, %a : !halves, !halves
  }
  mid.output %y to 0 <[8] -> [d0]> : !halves
  mid.output %z to 1 <[8] -> [d0]> : !halves
  return
}

// Each row of 16 bytes is negated where it lies, and the outputs are read from there.
// CHECK-LABEL: @rows_in_place
// CHECK-NEXT: %[[X:.*]] = tile.alloc {{.*}} : !tile.buffer<32>
// CHECK:      tile.repeat 2 {
// CHECK-NEXT:   tile.compute(%[[X]])
// CHECK-NEXT:     writes = [{advance = [16],
// CHECK-NEXT: {{^ *[}]}}
// CHECK-NEXT: tile.host %[[X]] {address = 16,
func.func @rows_in_place() attributes {tilec.interface = {inputs = [{shape = [8]}, {shape = [8]}], outputs = [{shape = [8]}]}} {
  %xs = mid.input [0, 1] <[8] -> [d0]> : !stack
  %ys = mid.repeat 2() : () -> !stack {
    %x = mid.slice %xs : !stack -> !halves
    %y = mid.compute #negate on #byHalves (%x) : (!halves) -> !halves
    mid.yield %y : !halves
  }
  mid.output %ys row 1 to 0 <[8] -> [d0]> : !stack
  return
}
