// RUN: tile-opt %s --deal-layers | FileCheck %s

!row = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 8}], order = [0]}>>
#ports = {inputs = [{name = "x", shape = [8]}], outputs = [{name = "y", shape = [8]}]}
#add = {task = {operands = [{shape = [8]}, {shape = [8]}], results = [{shape = [8]}],
                program = "a = in0:f32; b = in1:f32; c = add(a, b); yield c"}, stored = [[8], [8]]}
#whole = {blocks = [8], grid_order = [0]}

// CHECK: #[[FIRST:.*]] = #mid.layout<{axes = [{block = 8, extent = 8}], order = [0]}>
// CHECK: #[[SECOND:.*]] = #mid.layout<{axes = [{block = 8, extent = 8}], chip = 1, order = [0]}>
module attributes {tilec.target = {tiles = 1, chips = 2}} {
  graph.expression @a { %w = graph.weight "a" : tensor<8xf32>  graph.yield %w : tensor<8xf32> }
  graph.expression @b { %w = graph.weight "b" : tensor<8xf32>  graph.yield %w : tensor<8xf32> }
  graph.expression @c { %w = graph.weight "c" : tensor<8xf32>  graph.yield %w : tensor<8xf32> }
  graph.expression @d { %w = graph.weight "d" : tensor<8xf32>  graph.yield %w : tensor<8xf32> }
  graph.expression @e { %w = graph.weight "e" : tensor<8xf32>  graph.yield %w : tensor<8xf32> }
  graph.expression @f { %w = graph.weight "f" : tensor<8xf32>  graph.yield %w : tensor<8xf32> }

  // Four equal layers make two repeats of two, and only the carried value crosses the link.
  // CHECK-LABEL: @even
  // CHECK:      %[[HALF:.*]] = mid.repeat 2
  // CHECK:        mid.constant "spread" [@a, @b] {{.*}}per_chip{{.*}} #[[FIRST]]>
  // CHECK:      %[[ACROSS:.*]] = mid.redistribute "layout"(%[[HALF]]) {{.*}} #[[SECOND]]>
  // CHECK-NEXT: %[[Y:.*]] = mid.repeat 2(%[[ACROSS]])
  // CHECK:        mid.constant "spread" [@c, @d] {{.*}} #[[SECOND]]>
  // CHECK:      mid.output %[[Y]]
  func.func @even() attributes {tilec.interface = #ports} {
    %x = mid.input 0 <[8] -> [d0]> : !row
    %y = mid.repeat 4(%x) : (!row) -> !row {
    ^body(%carried: !row):
      %w = mid.constant "spread" [@a, @b, @c, @d] <[8] -> [d0]> : !row
      %next = mid.compute #add on #whole (%carried, %w) : (!row, !row) -> !row
      mid.yield %next : !row
    }
    mid.output %y to 0 <[8] -> [d0]> : !row
    return
  }

  // One iteration is no repeat. The input, which every layer reads, crosses the link too.
  // CHECK-LABEL: @one_each
  // CHECK:      %[[X:.*]] = mid.input
  // CHECK-NEXT: mid.constant "pinned" [@e] {{.*}} #[[FIRST]]>
  // CHECK:      mid.redistribute "layout"(%[[X]]) {{.*}} #[[SECOND]]>
  // CHECK-NEXT: mid.redistribute {{.*}} #[[SECOND]]>
  // CHECK-NEXT: mid.constant "pinned" [@f] {{.*}} #[[SECOND]]>
  func.func @one_each() attributes {tilec.interface = #ports} {
    %x = mid.input 0 <[8] -> [d0]> : !row
    %y = mid.repeat 2(%x) : (!row) -> !row {
    ^body(%carried: !row):
      %w = mid.constant "pinned" [@e, @f] <[8] -> [d0]> : !row
      %sum = mid.compute #add on #whole (%carried, %w) : (!row, !row) -> !row
      %next = mid.compute #add on #whole (%sum, %x) : (!row, !row) -> !row
      mid.yield %next : !row
    }
    mid.output %y to 0 <[8] -> [d0]> : !row
    return
  }

  // The programs of a package share their weights, so @c stays on the second chip.
  // CHECK-LABEL: @same_weights
  // CHECK: mid.constant "spread" [@c] {{.*}} #[[SECOND]]>
  // CHECK: mid.constant "spread" [@d] {{.*}} #[[SECOND]]>
  func.func @same_weights() attributes {tilec.interface = #ports} {
    %x = mid.input 0 <[8] -> [d0]> : !row
    %c = mid.constant "spread" [@c] <[8] -> [d0]> : !row
    %sum = mid.compute #add on #whole (%x, %c) : (!row, !row) -> !row
    %d = mid.constant "spread" [@d] <[8] -> [d0]> : !row
    %y = mid.compute #add on #whole (%sum, %d) : (!row, !row) -> !row
    mid.output %y to 0 <[8] -> [d0]> : !row
    return
  }
}
