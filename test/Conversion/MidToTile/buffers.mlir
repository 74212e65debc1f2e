// RUN: tile-opt %s --mid-to-tile | FileCheck %s

// 8 values of f32: 16 bytes on each of two tiles, or 32 on one.
!halves = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>>
!matrix = tensor<2x4xf32, #mid.layout<{axes = [{extent = 2, stride = 1}, {extent = 4, block = 4}], order = [0, 1], points = 2}>>
!whole = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 8}], order = [0]}>>
#ports = {inputs = [{name = "x", shape = [8]}], outputs = [{name = "y", shape = [8]}, {name = "z", shape = [8]}]}
#negate = {task = {operands = [{shape = [8]}], results = [{shape = [8]}], program = "a = in0:f32; b = neg(a); yield b"}, stored = [[8]]}
#byHalves = {blocks = [4], grid_order = [0]}

// CHECK-LABEL: @in_place
// CHECK-NEXT: %[[X:.*]] = tile.alloc "input x" bytes 16 tiles 2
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
// CHECK-NEXT: %[[X:.*]] = tile.alloc "input x"
// CHECK:      %[[Y:.*]] = tile.alloc "result" bytes 16 tiles 2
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
// CHECK:      %[[Y:.*]] = tile.alloc "copy in another layout" bytes 32 tiles 1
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
// CHECK-NEXT: %[[X:.*]] = tile.alloc "input x"
// CHECK:      %[[CARRIED:.*]] = tile.alloc "carried"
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
