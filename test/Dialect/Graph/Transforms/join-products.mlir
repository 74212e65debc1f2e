// RUN: tile-opt %s --join-products | FileCheck %s

!x = tensor<4x8xf32>

// 6 + 2 = 8 columns, of which the second result starts at 6.
// CHECK-LABEL: @one_input
// CHECK-DAG:  %[[WQ:.*]] = graph.weight "q"
// CHECK-DAG:  %[[WK:.*]] = graph.weight "k"
// CHECK:      %[[W:.*]] = graph.concat %[[WQ]], %[[WK]] along 0
// CHECK-NEXT: %[[BOTH:.*]] = graph.contract(%arg0, %[[W]]) : {{.*}} -> tensor<4x8xf32>
// CHECK-NEXT: %[[Q:.*]] = graph.view %[[BOTH]] <[4, 6] -> [d0, d1]>
// CHECK-NEXT: %[[K:.*]] = graph.view %[[BOTH]] <[4, 2] -> [d0, d1 + 6]>
// CHECK-NEXT: return %[[Q]], %[[K]]
func.func @one_input(%x: !x) -> (tensor<4x6xf32>, tensor<4x2xf32>) {
  %wq = graph.weight "q" : tensor<6x8xf32>
  %q = graph.contract(%x, %wq) : (!x, tensor<6x8xf32>) -> tensor<4x6xf32>
  %wk = graph.weight "k" : tensor<2x8xf32>
  %k = graph.contract(%x, %wk) : (!x, tensor<2x8xf32>) -> tensor<4x2xf32>
  return %q, %k : tensor<4x6xf32>, tensor<4x2xf32>
}

// Joining anything but weights would take a move on every run.
// CHECK-LABEL: @not_weights
// CHECK-NEXT: graph.contract(%arg0, %arg1)
// CHECK-NEXT: graph.contract(%arg0, %arg2)
func.func @not_weights(%x: !x, %a: !x, %b: !x) -> (tensor<4x4xf32>, tensor<4x4xf32>) {
  %0 = graph.contract(%x, %a) : (!x, !x) -> tensor<4x4xf32>
  %1 = graph.contract(%x, %b) : (!x, !x) -> tensor<4x4xf32>
  return %0, %1 : tensor<4x4xf32>, tensor<4x4xf32>
}
