// RUN: tile-opt %s --fold-concats | FileCheck %s

// A rotary embedding's [−x[4:8], x[0:4]] starts at 4, and its second half 4 before that.
// CHECK-LABEL: @rotate_half
// CHECK-NEXT: %[[MINUS:.*]] = graph.map <"a = -1:f32;
// CHECK-NEXT: %[[FIRST:.*]] = graph.view %[[MINUS]] <[4] -> []>
// CHECK-NEXT: %[[PLUS:.*]] = graph.map <"a = 1:f32;
// CHECK-NEXT: %[[SECOND:.*]] = graph.view %[[PLUS]] <[4] -> []>
// CHECK-NEXT: %[[SIGNS:.*]] = graph.concat %[[FIRST]], %[[SECOND]] along 0
// CHECK-NEXT: %[[SWAPPED:.*]] = graph.view %arg0 <[3, (2, 4)] -> [d0, 0 - 4 * d1 + d2 + 4]>
// CHECK-NEXT: %[[ROWS:.*]] = graph.view %[[SIGNS]] <[3, 8] -> [d1]>
// CHECK-NEXT: graph.map {{.*}}mul{{.*}}(%[[SWAPPED]], %[[ROWS]])
func.func @rotate_half(%x: tensor<3x8xf32>, %sines: tensor<3x8xf32>) -> tensor<3x8xf32> {
  %low = graph.view %x <[3, 4] -> [d0, d1]> : tensor<3x8xf32> -> tensor<3x4xf32>
  %high = graph.view %x <[3, 4] -> [d0, d1 + 4]> : tensor<3x8xf32> -> tensor<3x4xf32>
  %negated = graph.map <"a = in0:f32; b = neg(a); yield b">(%high) : (tensor<3x4xf32>) -> tensor<3x4xf32>
  %y = graph.concat %negated, %low along 1 : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x8xf32>
  %z = graph.map <"a = in0:f32; b = in1:f32; c = mul(a, b); yield c">(%y, %sines) : (tensor<3x8xf32>, tensor<3x8xf32>) -> tensor<3x8xf32>
  return %z : tensor<3x8xf32>
}

// The result shows the sign of each NaN, which a product by −1 may not flip.
// CHECK-LABEL: @negation_returned
// CHECK:      %[[NEGATED:.*]] = graph.map {{.*}}neg
// CHECK-NEXT: graph.concat %[[NEGATED]]
func.func @negation_returned(%x: tensor<3x8xf32>) -> tensor<3x8xf32> {
  %low = graph.view %x <[3, 4] -> [d0, d1]> : tensor<3x8xf32> -> tensor<3x4xf32>
  %high = graph.view %x <[3, 4] -> [d0, d1 + 4]> : tensor<3x8xf32> -> tensor<3x4xf32>
  %negated = graph.map <"a = in0:f32; b = neg(a); yield b">(%high) : (tensor<3x4xf32>) -> tensor<3x4xf32>
  %y = graph.concat %negated, %low along 1 : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x8xf32>
  return %y : tensor<3x8xf32>
}

// CHECK-LABEL: @repeated
// CHECK-NEXT: %[[Y:.*]] = graph.view %arg0 <[(3, 4)] -> [d1]>
// CHECK-NEXT: return %[[Y]]
func.func @repeated(%x: tensor<4xf32>) -> tensor<12xf32> {
  %y = graph.concat %x, %x, %x along 0 : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<12xf32>
  return %y : tensor<12xf32>
}

// The pieces start at 0, 2 and 6, which no one step gives.
// CHECK-LABEL: @unequal_steps
// CHECK: graph.concat
func.func @unequal_steps(%x: tensor<8xf32>) -> tensor<6xf32> {
  %a = graph.view %x <[2] -> [d0]> : tensor<8xf32> -> tensor<2xf32>
  %b = graph.view %x <[2] -> [d0 + 2]> : tensor<8xf32> -> tensor<2xf32>
  %c = graph.view %x <[2] -> [d0 + 6]> : tensor<8xf32> -> tensor<2xf32>
  %y = graph.concat %a, %b, %c along 0 : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}

// CHECK-LABEL: @two_tensors
// CHECK-NEXT: graph.concat %arg0, %arg1
func.func @two_tensors(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<8xf32> {
  %z = graph.concat %x, %y along 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  return %z : tensor<8xf32>
}
