// RUN: tile-opt %s --store-hard-views | FileCheck %s

!t = tensor<4x6xf32>
#neg = #graph.program<"a = in0:f32; b = neg(a); yield b">

// The host can reorder a result, but not repeat it.
// CHECK-LABEL: @results
// CHECK:      %[[TRANSPOSED:.*]] = graph.view {{.*}} -> tensor<6x4xf32>
// CHECK-NEXT: %[[BROADCAST:.*]] = graph.view {{.*}} -> tensor<2x4x6xf32>
// CHECK-NEXT: %[[STORED:.*]] = graph.concat %[[BROADCAST]] along 0
// CHECK-NEXT: return %[[TRANSPOSED]], %[[STORED]]
func.func @results(%x: !t) -> (tensor<6x4xf32>, tensor<2x4x6xf32>) {
  %0 = graph.map #neg(%x) : (!t) -> !t
  %1 = graph.view %0 <[6, 4] -> [d1, d0]> : !t -> tensor<6x4xf32>
  %2 = graph.view %0 <[2, 4, 6] -> [d1, d2]> : !t -> tensor<2x4x6xf32>
  return %1, %2 : tensor<6x4xf32>, tensor<2x4x6xf32>
}

// One move has one fill. The view's is 0, which suits the padding of a sum, but a maximum's is -inf.
// CHECK-LABEL: @fills
// CHECK-NEXT: %[[PADDED:.*]] = graph.view
// CHECK-NEXT: graph.reduce "sum"(%[[PADDED]])
// CHECK-NEXT: %[[STORED:.*]] = graph.concat %[[PADDED]] along 0
// CHECK-NEXT: graph.reduce "max"(%[[STORED]])
func.func @fills(%x: !t) -> (tensor<6xf32>, tensor<6xf32>) {
  %0 = graph.view %x <[5, 6] -> [d0, d1] where [d0 in 4]> : !t -> tensor<5x6xf32>
  %1 = graph.reduce "sum"(%0) : (tensor<5x6xf32>) -> tensor<6xf32>
  %2 = graph.reduce "max"(%0) : (tensor<5x6xf32>) -> tensor<6xf32>
  return %1, %2 : tensor<6xf32>, tensor<6xf32>
}

// Rows of 4 straddle rows of 6, so no one map reshapes 4 × 6 to 6 × 4.
// CHECK-LABEL: @reshape
// CHECK-NEXT: %[[FLAT:.*]] = graph.view %arg0
// CHECK-NEXT: %[[STORED:.*]] = graph.concat %[[FLAT]] along 0
// CHECK-NEXT: graph.view %[[STORED]]
func.func @reshape(%x: !t) -> tensor<6x4xf32> {
  %0 = graph.view %x <[(4, 6)] -> [d0, d1]> : !t -> tensor<24xf32>
  %1 = graph.view %0 <[6, 4] -> [4 * d0 + d1]> : tensor<24xf32> -> tensor<6x4xf32>
  %2 = graph.map #neg(%1) : (tensor<6x4xf32>) -> tensor<6x4xf32>
  return %2 : tensor<6x4xf32>
}
