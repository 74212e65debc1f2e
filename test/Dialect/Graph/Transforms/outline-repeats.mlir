// RUN: tile-opt %s --name-operations --split-constants --outline-repeats | FileCheck %s

!t = tensor<8x8xf32>
#tanh = #graph.program<"a = in0:f32; b = tanh(a); yield b">
#exp = #graph.program<"a = in0:f32; b = exp(a); yield b">

// CHECK-LABEL: @three_layers
// CHECK-NEXT: %[[Y:.*]] = graph.repeat 3(%arg0)
// CHECK-NEXT: ^bb0(%[[X:.*]]: tensor<8x8xf32>):
// CHECK-NEXT:   %[[W:.*]] = graph.constant [@layer.0, @layer.1, @layer.2]
// CHECK-NEXT:   graph.contract(%[[X]], %[[W]]) {tilec.name = "layer.{0..2}"}
// CHECK-NEXT:   %[[NEXT:.*]] = graph.map {{.*}} {tilec.name = "layer.*/tanh"}
// CHECK-NEXT:   graph.yield %[[NEXT]]
// CHECK:      return %[[Y]]
func.func @three_layers(%x0: !t) -> !t {
  %w0 = graph.weight "layer.0.weight" : !t
  %y0 = graph.contract(%x0, %w0) : (!t, !t) -> !t
  %x1 = graph.map #tanh(%y0) : (!t) -> !t
  %w1 = graph.weight "layer.1.weight" : !t
  %y1 = graph.contract(%x1, %w1) : (!t, !t) -> !t
  %x2 = graph.map #tanh(%y1) : (!t) -> !t
  %w2 = graph.weight "layer.2.weight" : !t
  %y2 = graph.contract(%x2, %w2) : (!t, !t) -> !t
  %x3 = graph.map #tanh(%y2) : (!t) -> !t
  return %x3 : !t
}

// CHECK-LABEL: @last_layer_differs
// CHECK: graph.repeat 3(
// CHECK: graph.yield
// CHECK: exp(
func.func @last_layer_differs(%x0: !t) -> !t {
  %w0 = graph.weight "layer.0.weight" : !t
  %y0 = graph.contract(%x0, %w0) : (!t, !t) -> !t
  %x1 = graph.map #tanh(%y0) : (!t) -> !t
  %w1 = graph.weight "layer.1.weight" : !t
  %y1 = graph.contract(%x1, %w1) : (!t, !t) -> !t
  %x2 = graph.map #tanh(%y1) : (!t) -> !t
  %w2 = graph.weight "layer.2.weight" : !t
  %y2 = graph.contract(%x2, %w2) : (!t, !t) -> !t
  %x3 = graph.map #tanh(%y2) : (!t) -> !t
  %w3 = graph.weight "layer.3.weight" : !t
  %y3 = graph.contract(%x3, %w3) : (!t, !t) -> !t
  %x4 = graph.map #exp(%y3) : (!t) -> !t
  return %x4 : !t
}

// Two ops saved would not pay for the copy of what is carried.
// CHECK-LABEL: @two_layers
// CHECK-NOT: graph.repeat
// CHECK: return
func.func @two_layers(%x0: !t) -> !t {
  %w0 = graph.weight "layer.0.weight" : !t
  %y0 = graph.contract(%x0, %w0) : (!t, !t) -> !t
  %x1 = graph.map #tanh(%y0) : (!t) -> !t
  %w1 = graph.weight "layer.1.weight" : !t
  %y1 = graph.contract(%x1, %w1) : (!t, !t) -> !t
  %x2 = graph.map #tanh(%y1) : (!t) -> !t
  return %x2 : !t
}

// One layer's value is not worth a stack with a row for each.
// CHECK-LABEL: @inner_value_escapes
// CHECK-NOT: graph.repeat
// CHECK: return
func.func @inner_value_escapes(%x0: !t) -> (!t, !t) {
  %w0 = graph.weight "layer.0.weight" : !t
  %y0 = graph.contract(%x0, %w0) : (!t, !t) -> !t
  %x1 = graph.map #tanh(%y0) : (!t) -> !t
  %w1 = graph.weight "layer.1.weight" : !t
  %y1 = graph.contract(%x1, %w1) : (!t, !t) -> !t
  %x2 = graph.map #tanh(%y1) : (!t) -> !t
  %w2 = graph.weight "layer.2.weight" : !t
  %y2 = graph.contract(%x2, %w2) : (!t, !t) -> !t
  %x3 = graph.map #tanh(%y2) : (!t) -> !t
  return %x3, %y1 : !t, !t
}

// CHECK-LABEL: @each_layer_takes_and_leaves_a_value
// CHECK:      %[[GATES:.*]] = graph.concat
// CHECK:      %[[Y:.*]]:2 = graph.repeat 3(%arg0) : (tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<3x8x8xf32>)
// CHECK:        %[[GATE:.*]] = graph.slice %[[GATES]]
// CHECK-NEXT:   graph.contract(%{{.*}}, %[[GATE]])
// CHECK:      graph.view %[[Y]]#1 <[8, 8] -> [2, d0, d1]>
func.func @each_layer_takes_and_leaves_a_value(%x0: !t, %g0: !t, %g1: !t, %g2: !t) -> (!t, !t, !t, !t) {
  %y0 = graph.contract(%x0, %g0) : (!t, !t) -> !t
  %x1 = graph.map #tanh(%y0) : (!t) -> !t
  %y1 = graph.contract(%x1, %g1) : (!t, !t) -> !t
  %x2 = graph.map #tanh(%y1) : (!t) -> !t
  %y2 = graph.contract(%x2, %g2) : (!t, !t) -> !t
  %x3 = graph.map #tanh(%y2) : (!t) -> !t
  return %x3, %y0, %y1, %y2 : !t, !t, !t, !t
}
