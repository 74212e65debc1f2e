// RUN: tile-opt %s --name-operations | FileCheck %s

!t = tensor<8x8xf32>
#exp = #graph.program<"a = in0:f32; b = exp(a); yield b">

// CHECK-LABEL: @after_weights
func.func @after_weights(%x: !t) -> !t {
  %w = graph.weight "mlp.fc1.weight" : !t
  // CHECK: graph.contract{{.*}} {tilec.name = "mlp.fc1"}
  %0 = graph.contract(%x, %w) : (!t, !t) -> !t
  // CHECK-NEXT: {tilec.name = "mlp.fc1/exp"}
  %1 = graph.map #exp(%0) : (!t) -> !t
  // CHECK-NEXT: {tilec.name = "mlp.fc1#2"}
  %2 = graph.contract(%1, %w) : (!t, !t) -> !t
  return %2 : !t
}

// CHECK-LABEL: @joined_weights
// CHECK: graph.contract{{.*}} {tilec.name = "attention.q+k"}
func.func @joined_weights(%x: !t) -> tensor<8x16xf32> {
  %q = graph.weight "attention.q.weight" : !t
  %k = graph.weight "attention.k.weight" : !t
  %w = graph.concat %q, %k along 0 : (!t, !t) -> tensor<16x8xf32>
  %0 = graph.contract(%x, %w) : (!t, tensor<16x8xf32>) -> tensor<8x16xf32>
  return %0 : tensor<8x16xf32>
}

// CHECK-LABEL: @without_weights
func.func @without_weights(%x: !t) -> !t {
  // CHECK-NEXT: {tilec.name = "softmax"}
  %0 = graph.softmax(%x) : (!t) -> !t
  // CHECK-NEXT: {tilec.name = "head/exp"}
  %1 = graph.map #exp(%0) : (!t) -> !t loc("head")
  // CHECK-NEXT: {tilec.name = "mine"}
  %2 = graph.map #exp(%1) {tilec.name = "mine"} : (!t) -> !t
  return %2 : !t
}
