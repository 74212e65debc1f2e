// RUN: %round-trip | FileCheck %s

// Layouts print as aliases, without the fields that have their default value.
// CHECK-DAG: #[[HALVES:.*]] = #mid.layout<{axes = [{block = 4, extent = 8, stride = 1}], order = [0], points = 2}>
// CHECK-DAG: #[[COPIES:.*]] = #mid.layout<{axes = [{block = 8, extent = 8}], order = [0], points = 2, replicas = [{count = 2, stride = 1}]}>
// CHECK-DAG: #[[CHUNK:.*]] = #mid.layout<{axes = [{block = 4, chunks = 2, extent = 8, period = 4}], order = [0], serial = true}>
!halves = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>>
!copies = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 8}], order = [0], replicas = [{count = 2, stride = 1}], points = 2}>>
!chunk = tensor<8xf32, #mid.layout<{axes = [{extent = 8, block = 4, period = 4, chunks = 2}], order = [0], serial = true}>>

graph.expression @w {
  %w = graph.weight "w" : tensor<8xf32>
  graph.yield %w : tensor<8xf32>
}

// CHECK: func.func @main
func.func @main() attributes {tilec.interface = {inputs = [{name = "x", shape = [8]}], outputs = [{name = "y", shape = [8]}]}} {
  // CHECK-NEXT: %[[X:.*]] = mid.input 0 <[8] -> [d0]> : tensor<8xf32, #[[HALVES]]>
  %x = mid.input 0 <[8] -> [d0]> : !halves
  // CHECK-NEXT: mid.constant "spread" [@w] <[8] -> [d0]> {per_chip} : tensor<8xf32, #[[COPIES]]>
  %spread = mid.constant "spread" [@w] <[8] -> [d0]> {per_chip} : !copies
  // CHECK-NEXT: mid.constant "streamed" [@w] <[8] -> [d0]> : tensor<8xf32, #[[CHUNK]]>
  %streamed = mid.constant "streamed" [@w] <[8] -> [d0]> : !chunk
  // CHECK-NEXT: %[[ROLLED:.*]] = mid.redistribute "layout"(%[[X]], %[[X]]) [#graph.index<[3] -> [d0 + 5]>, #graph.index<[5] -> [d0]>]
  %rolled = mid.redistribute "layout"(%x, %x) [#graph.index<[3] -> [d0 + 5]>, #graph.index<[5] -> [d0]>] : (!halves, !halves) -> !halves
  // CHECK-NEXT: %[[Y:.*]] = mid.repeat 3(%[[ROLLED]])
  %y = mid.repeat 3(%rolled) : (!halves) -> !halves {
  ^body(%carried: !halves):
    // CHECK: %[[NEXT:.*]] = mid.compute {stored = {{\[\[}}8]], task = {operands = [{shape = [8]}], program = "a = in0:f32; b = neg(a); yield b", results = [{shape = [8]}]}} on {blocks = [4], grid_order = [0]}(%arg0)
    %next = mid.compute {task = {operands = [{shape = [8]}], results = [{shape = [8]}], program = "a = in0:f32; b = neg(a); yield b"}, stored = [[8]]}
        on {blocks = [4], grid_order = [0]}(%carried) : (!halves) -> !halves
    // CHECK-NEXT: mid.yield %[[NEXT]]
    mid.yield %next : !halves
  }
  // CHECK: mid.output %[[Y]] to 0 <[8] -> [d0]>
  mid.output %y to 0 <[8] -> [d0]> : !halves
  return
}
