// RUN: tile-opt %s --split-layers='first=2' | FileCheck %s

graph.expression @a { %w = graph.weight "a" : tensor<8xf32> graph.yield %w : tensor<8xf32> }
graph.expression @b { %w = graph.weight "b" : tensor<8xf32> graph.yield %w : tensor<8xf32> }
graph.expression @c { %w = graph.weight "c" : tensor<8xf32> graph.yield %w : tensor<8xf32> }

// Two layers stay a repeat, and the one that is left needs none.
// CHECK: %[[FIRST:.*]] = graph.repeat 2(%arg0)
// CHECK: graph.constant [@a, @b]
// CHECK: %[[C:.*]] = graph.constant [@c]
// CHECK: (%[[FIRST]], %[[C]]) {tilec.name = "scale (rest)"}
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = graph.repeat 3(%x) : (tensor<8xf32>) -> tensor<8xf32> {
  ^body(%h: tensor<8xf32>):
    %w = graph.constant [@a, @b, @c] : tensor<8xf32>
    %next = graph.map <"a = in0:f32; b = in1:f32; c = mul(a, b); yield c">(%h, %w) {tilec.name = "scale"}
        : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
    graph.yield %next : tensor<8xf32>
  }
  return %y : tensor<8xf32>
}
