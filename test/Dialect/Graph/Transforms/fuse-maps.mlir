// RUN: tile-opt %s --fuse-maps | FileCheck %s

!t = tensor<4x8xf32>
#exp = #graph.program<"a = in0:f32; b = exp(a); yield b">
#neg = #graph.program<"a = in0:f32; b = neg(a); yield b">
#add = #graph.program<"a = in0:f32; b = in1:f32; c = add(a, b); yield c">

// CHECK-LABEL: @through_a_transpose
// CHECK-NEXT: %[[Y:.*]] = graph.map <"a = in0:f32; b = exp(a); c = neg(b); yield c">(%arg0)
// CHECK-NEXT: graph.view %[[Y]] <[8, 4] -> [d1, d0]>
func.func @through_a_transpose(%x: !t) -> tensor<8x4xf32> {
  %0 = graph.map #exp(%x) : (!t) -> !t
  %1 = graph.view %0 <[8, 4] -> [d1, d0]> : !t -> tensor<8x4xf32>
  %2 = graph.map #neg(%1) : (tensor<8x4xf32>) -> tensor<8x4xf32>
  return %2 : tensor<8x4xf32>
}

// The exponential has two users, until they have become one.
// CHECK-LABEL: @diamond
// CHECK-NEXT: graph.map <"a = in0:f32; b = exp(a); c = neg(b); d = add(b, c); yield d">(%arg0)
// CHECK-NEXT: return
func.func @diamond(%x: !t) -> !t {
  %0 = graph.map #exp(%x) : (!t) -> !t
  %1 = graph.map #neg(%0) : (!t) -> !t
  %2 = graph.map #add(%0, %1) : (!t, !t) -> !t
  return %2 : !t
}

// CHECK-LABEL: @needed_elsewhere
// CHECK-NEXT: %[[EXP:.*]] = graph.map <"a = in0:f32; b = exp(a); yield b">
// CHECK-NEXT: graph.map <"a = in0:f32; b = neg(a); yield b">(%[[EXP]])
func.func @needed_elsewhere(%x: !t) -> (!t, !t) {
  %0 = graph.map #exp(%x) : (!t) -> !t
  %1 = graph.map #neg(%0) : (!t) -> !t
  return %0, %1 : !t, !t
}

// Fused, it would take 32 exponentials, not 8.
// CHECK-LABEL: @broadcast
// CHECK-NEXT: graph.map <"a = in0:f32; b = exp(a); yield b">(%arg1) : (tensor<8xf32>)
func.func @broadcast(%x: !t, %row: tensor<8xf32>) -> !t {
  %0 = graph.map #exp(%row) : (tensor<8xf32>) -> tensor<8xf32>
  %1 = graph.view %0 <[4, 8] -> [d1]> : tensor<8xf32> -> !t
  %2 = graph.map #add(%x, %1) : (!t, !t) -> !t
  return %2 : !t
}

// The padding is 0, and fused it would be exp(0).
// CHECK-LABEL: @padding
// CHECK-NEXT: %[[EXP:.*]] = graph.map <"a = in0:f32; b = exp(a); yield b">(%arg0)
// CHECK-NEXT: graph.view %[[EXP]] <[4, 9] -> [d0, d1] where [d1 in 8]>
func.func @padding(%x: !t) -> tensor<4x9xf32> {
  %0 = graph.map #exp(%x) : (!t) -> !t
  %1 = graph.view %0 <[4, 9] -> [d0, d1] where [d1 in 8]> : !t -> tensor<4x9xf32>
  %2 = graph.map #neg(%1) : (tensor<4x9xf32>) -> tensor<4x9xf32>
  return %2 : tensor<4x9xf32>
}

// The first map is left to the package writer.
// CHECK-LABEL: @weight
// CHECK:      %[[EXP:.*]] = graph.map <"a = in0:f32; b = exp(a); yield b">
// CHECK-NEXT: graph.map {{.*}}(%arg0, %[[EXP]])
func.func @weight(%x: !t) -> !t {
  %w = graph.weight "w" : !t
  %0 = graph.map #exp(%w) : (!t) -> !t
  %1 = graph.map #add(%x, %0) : (!t, !t) -> !t
  return %1 : !t
}

// In a loop, a small map that is also yielded joins its user as a second result.
// CHECK-LABEL: @step_of_a_loop
// CHECK:      %[[BOTH:.*]]:2 = graph.map <"a = in0:f32; b = exp(a); c = neg(b); yield c, b">
// CHECK-NEXT: graph.yield %[[BOTH]]#1, %[[BOTH]]#0
func.func @step_of_a_loop(%x: !t) -> (!t, tensor<9x4x8xf32>) {
  %last, %all = graph.repeat 9(%x) : (!t) -> (!t, tensor<9x4x8xf32>) {
  ^body(%h: !t):
    %0 = graph.map #exp(%h) : (!t) -> !t
    %1 = graph.map #neg(%0) : (!t) -> !t
    graph.yield %0, %1 : !t, !t
  }
  return %last, %all : !t, tensor<9x4x8xf32>
}
