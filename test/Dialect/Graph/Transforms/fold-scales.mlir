// RUN: tile-opt %s --fold-scales | FileCheck %s

!x = tensor<4x8xf32>
!w = tensor<6x8xf32>
!y = tensor<4x6xf32>
#multiply = #graph.program<"a = in0:f32; b = in1:f32; c = mul(a, b); yield c">

// Column c of the result comes from row c of the weights, so that row takes gain c.
// CHECK-LABEL: @gain_for_each_column
// CHECK-DAG:  %[[W:.*]] = graph.weight "w"
// CHECK-DAG:  %[[GAIN:.*]] = graph.weight "gain"
// CHECK:      %[[ROWS:.*]] = graph.view %[[GAIN]] <[6, 8] -> [d0]>
// CHECK-NEXT: %[[SCALED:.*]] = graph.map {{.*}}mul(a, b){{.*}}(%[[W]], %[[ROWS]])
// CHECK-NEXT: %[[Y:.*]] = graph.contract(%arg0, %[[SCALED]])
// CHECK-NEXT: return %[[Y]]
func.func @gain_for_each_column(%x: !x) -> !y {
  %w = graph.weight "w" : !w
  %gain = graph.weight "gain" : tensor<6xf32>
  %0 = graph.contract(%x, %w) : (!x, !w) -> !y
  %1 = graph.view %gain <[4, 6] -> [d1]> : tensor<6xf32> -> !y
  %2 = graph.map #multiply(%0, %1) : (!y, !y) -> !y
  return %2 : !y
}

// CHECK-LABEL: @gain_for_each_row
// CHECK: %[[W:.*]] = graph.weight "w"
// CHECK: %[[Y:.*]] = graph.contract(%arg0, %[[W]])
// CHECK: graph.map {{.*}}(%[[Y]],
func.func @gain_for_each_row(%x: !x) -> !y {
  %w = graph.weight "w" : !w
  %gain = graph.weight "gain" : tensor<4xf32>
  %0 = graph.contract(%x, %w) : (!x, !w) -> !y
  %1 = graph.view %gain <[4, 6] -> [d0]> : tensor<4xf32> -> !y
  %2 = graph.map #multiply(%0, %1) : (!y, !y) -> !y
  return %2 : !y
}

// Folding would take a second product.
// CHECK-LABEL: @product_used_again
// CHECK:      %[[Y:.*]] = graph.contract
// CHECK-NEXT: %[[TWICE:.*]] = graph.map {{.*}}(%[[Y]])
// CHECK-NEXT: return %[[Y]], %[[TWICE]]
func.func @product_used_again(%x: !x) -> (!y, !y) {
  %w = graph.weight "w" : !w
  %0 = graph.contract(%x, %w) : (!x, !w) -> !y
  %1 = graph.map <"a = in0:f32; b = mul(a, 2:f32); yield b">(%0) : (!y) -> !y
  return %0, %1 : !y, !y
}
