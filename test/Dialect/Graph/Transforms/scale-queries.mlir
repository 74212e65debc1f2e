// RUN: tile-opt %s --scale-queries=precision=f16 --split-constants | FileCheck %s
// RUN: tile-opt %s --scale-queries | FileCheck %s --check-prefix=F32

!heads = tensor<1x4x8xf32>

// 0.375 is 0.25 × 1.5. The quarter goes into the weights, which costs no cycle.
// CHECK-LABEL: func.func @from_weights
// CHECK-NOT:  graph.map
// CHECK:      graph.attention{{.*}} {factor = 1.500000e+00
// F32-COUNT-2: factor = 3.750000e-01
func.func @from_weights(%x: tensor<4x8xf32>, %kv: !heads) -> !heads {
  %w = graph.weight "q.weight" : tensor<8x8xf32>
  %y = graph.contract(%x, %w) : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
  %q = graph.view %y <[1, 4, 8] -> [d0, d1]> : tensor<4x8xf32> -> !heads
  %z = graph.attention(%q, %kv, %kv) {factor = 0.375} : (!heads, !heads, !heads) -> !heads
  return %z : !heads
}

// The keys are the same columns, and must stay as they are.
// CHECK-LABEL: func.func @shared_with_keys
// CHECK:      graph.map <"a = in0:f32; b = mul(a, 0.25:f32); yield b">
// CHECK:      graph.attention{{.*}} {factor = 1.500000e+00
func.func @shared_with_keys(%x: tensor<4x8xf32>) -> !heads {
  %w = graph.weight "q.weight" : tensor<8x8xf32>
  %y = graph.contract(%x, %w) : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
  %q = graph.view %y <[1, 4, 8] -> [d0, d1]> : tensor<4x8xf32> -> !heads
  %z = graph.attention(%q, %q, %q) {factor = 0.375} : (!heads, !heads, !heads) -> !heads
  return %z : !heads
}
