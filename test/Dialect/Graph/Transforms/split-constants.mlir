// RUN: tile-opt %s --split-constants | FileCheck %s --implicit-check-not=graph.expression

#exp = #graph.program<"a = in0:f32; b = exp(a); yield b">
#add = #graph.program<"a = in0:f32; b = in1:f32; c = add(a, b); yield c">

// Both programs share one expression, of 8 values: the broadcast stays with its user.
// CHECK:      graph.expression @fc {
// CHECK-NEXT:   %[[BIAS:.*]] = graph.weight "fc.bias"
// CHECK-NEXT:   %[[EXP:.*]] = graph.map {{.*}}exp(a){{.*}}(%[[BIAS]])
// CHECK-NEXT:   graph.yield %[[EXP]] : tensor<8xf32>

// CHECK-LABEL: @main_4
// CHECK-NEXT: %[[ROW:.*]] = graph.constant [@fc] : tensor<8xf32>
// CHECK-NEXT: graph.view %[[ROW]] <[4, 8] -> [d1]>
func.func @main_4(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %bias = graph.weight "fc.bias" : tensor<8xf32>
  %0 = graph.map #exp(%bias) : (tensor<8xf32>) -> tensor<8xf32>
  %1 = graph.view %0 <[4, 8] -> [d1]> : tensor<8xf32> -> tensor<4x8xf32>
  %2 = graph.map #add(%x, %1) : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return %2 : tensor<4x8xf32>
}

// CHECK-LABEL: @main_1
// CHECK-NEXT: graph.constant [@fc] : tensor<8xf32>
func.func @main_1(%x: tensor<8xf32>) -> tensor<8xf32> {
  %bias = graph.weight "fc.bias" : tensor<8xf32>
  %0 = graph.map #exp(%bias) : (tensor<8xf32>) -> tensor<8xf32>
  %1 = graph.map #add(%x, %0) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %1 : tensor<8xf32>
}
