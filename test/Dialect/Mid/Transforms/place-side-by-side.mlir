// RUN: tile-opt %s --place-side-by-side='tiles=8' | FileCheck %s

#two = #mid.layout<{axes = [{extent = 8, block = 4, stride = 1}], order = [0], points = 2}>
#one = #mid.layout<{axes = [{extent = 8, block = 8}], order = [0]}>

// The input keeps tiles 0 and 1, and what is gathered from them starts at the next pair.
// CHECK-DAG: #[[TWO:.*]] = #mid.layout<{axes = [{block = 4, extent = 8, stride = 1}], order = [0], points = 2}>
// CHECK-DAG: #[[ONE:.*]] = #mid.layout<{axes = [{block = 8, extent = 8}], first_tile = 2, order = [0]}>
// CHECK: (tensor<8xf32, #[[TWO]]>) -> tensor<8xf32, #[[ONE]]>
func.func @main() attributes {tilec.interface = {inputs = [{shape = [8]}], outputs = [{shape = [8]}]}} {
  %x = mid.input 0 <[8] -> [d0]> : tensor<8xf32, #two>
  %y = mid.redistribute "layout"(%x) [#graph.index<[8] -> [d0]>] : (tensor<8xf32, #two>) -> tensor<8xf32, #one>
  mid.output %y to 0 <[8] -> [d0]> : tensor<8xf32, #one>
  return
}
