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

// A repeat keeps only its last iteration's values.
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
