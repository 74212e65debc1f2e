// RUN: tile-opt %s --sink-views | FileCheck %s

// The map runs on the 4 × 8 tensor as it lies. The row follows it there, and the transpose comes last.
// CHECK-LABEL: @map
// CHECK-NEXT: %[[ROW:.*]] = graph.view %arg1 <[4, 8] -> [d0]>
// CHECK-NEXT: %[[SUM:.*]] = graph.map {{.*}}(%arg0, %[[ROW]]) : {{.*}} -> tensor<4x8xf32>
// CHECK-NEXT: graph.view %[[SUM]] <[8, 4] -> [d1, d0]>
func.func @map(%x: tensor<4x8xf32>, %row: tensor<4xf32>) -> tensor<8x4xf32> {
  %0 = graph.view %x <[8, 4] -> [d1, d0]> : tensor<4x8xf32> -> tensor<8x4xf32>
  %1 = graph.view %row <[8, 4] -> [d1]> : tensor<4xf32> -> tensor<8x4xf32>
  %2 = graph.map <"a = in0:f32; b = in1:f32; c = add(a, b); yield c">(%0, %1) : (tensor<8x4xf32>, tensor<8x4xf32>) -> tensor<8x4xf32>
  return %2 : tensor<8x4xf32>
}

// CHECK-LABEL: @reduce
// CHECK-NEXT: %[[SUM:.*]] = graph.reduce "sum"(%arg0) : {{.*}} -> tensor<4x8xf32>
// CHECK-NEXT: graph.view %[[SUM]] <[8, 4] -> [d1, d0]>
func.func @reduce(%x: tensor<3x4x8xf32>) -> tensor<8x4xf32> {
  %0 = graph.view %x <[3, 8, 4] -> [d0, d2, d1]> : tensor<3x4x8xf32> -> tensor<3x8x4xf32>
  %1 = graph.reduce "sum"(%0) : (tensor<3x8x4xf32>) -> tensor<8x4xf32>
  return %1 : tensor<8x4xf32>
}

// Before the slice it would compute 8 values to keep 3.
// CHECK-LABEL: @slice
// CHECK-NEXT: %[[PART:.*]] = graph.view %arg0 <[3] -> [d0 + 2]>
// CHECK-NEXT: graph.map {{.*}}(%[[PART]])
func.func @slice(%x: tensor<8xf32>) -> tensor<3xf32> {
  %0 = graph.view %x <[3] -> [d0 + 2]> : tensor<8xf32> -> tensor<3xf32>
  %1 = graph.map <"a = in0:f32; b = exp(a); yield b">(%0) : (tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}
