// RUN: tile-opt %s --group-heads | FileCheck %s

// Six heads read two of keys and values, so there are two batches of three.
// CHECK: %[[Q:.*]] = graph.view %arg0 <[3, 2, 5, 8] -> [d0 + 3 * d1, d2, d3]>
// CHECK: graph.attention(%[[Q]], %arg1, %arg2)
// CHECK-SAME: -> tensor<3x2x5x8xf32>
// CHECK: graph.view %{{.*}} <[(2, 3), 5, 8] -> [d1, d0, d2, d3]>
func.func @main(%q: tensor<6x5x8xf32>, %k: tensor<2x7x8xf32>, %v: tensor<2x7x8xf32>) -> tensor<6x5x8xf32> {
  %keys = graph.view %k <[(2, 3), 7, 8] -> [d0, d2, d3]> : tensor<2x7x8xf32> -> tensor<6x7x8xf32>
  %values = graph.view %v <[(2, 3), 7, 8] -> [d0, d2, d3]> : tensor<2x7x8xf32> -> tensor<6x7x8xf32>
  %y = graph.attention(%q, %keys, %values) {factor = 1.0}
      : (tensor<6x5x8xf32>, tensor<6x7x8xf32>, tensor<6x7x8xf32>) -> tensor<6x5x8xf32>
  return %y : tensor<6x5x8xf32>
}
