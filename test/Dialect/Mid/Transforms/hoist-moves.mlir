// RUN: tile-opt %s --hoist-moves='tiles=8' | FileCheck %s

#two = #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>
#one = #mid.layout<{axes = [{extent = 8, block = 8}], order = [0]}>

// What is yielded stays in the body, since the repeat overwrites it.
// CHECK: %[[X:.*]] = mid.input
// CHECK: %[[WHOLE:.*]] = mid.redistribute "layout"(%[[X]])
// CHECK-NEXT: mid.repeat 3
// CHECK: mid.redistribute "inputs"(%[[WHOLE]])
func.func @main() attributes {tilec.interface = {inputs = [{shape = [8]}], outputs = [{shape = [8]}]}} {
  %x = mid.input 0 <[8] -> [d0]> : tensor<8xf32, #two>
  %y = mid.repeat 3(%x) : (tensor<8xf32, #two>) -> tensor<8xf32, #two> {
  ^bb0(%carried: tensor<8xf32, #two>):
    %whole = mid.redistribute "layout"(%x) [#graph.index<[8] -> [d0]>] : (tensor<8xf32, #two>) -> tensor<8xf32, #one>
    %next = mid.redistribute "inputs"(%whole) [#graph.index<[8] -> [d0]>] : (tensor<8xf32, #one>) -> tensor<8xf32, #two>
    mid.yield %next : tensor<8xf32, #two>
  }
  mid.output %y to 0 <[8] -> [d0]> : tensor<8xf32, #two>
  return
}
