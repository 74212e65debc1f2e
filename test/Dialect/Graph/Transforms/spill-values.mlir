// RUN: tile-opt %s --spill-values='bytes=1024' | FileCheck %s

// The input and the output have 4096 bytes each. An iteration loads and stores 256 elements.
// CHECK: graph.repeat 4()
// CHECK-NEXT: %[[X:.*]] = graph.load 0 <[4, 64] -> [64 * d0 + d1]> advance [256]
// CHECK-NEXT: %[[Y:.*]] = graph.softmax(%[[X]])
// CHECK-NEXT: graph.store %[[Y]] to 1 <[4, 64] -> [64 * d0 + d1]> advance [256]
// CHECK: return %{{.*}} : tensor<0xf32>
func.func @main(%x: tensor<4x4x64xf32>) -> tensor<4x4x64xf32> {
  %y = graph.repeat 4() : () -> tensor<4x4x64xf32> {
    %rows = graph.slice %x : tensor<4x4x64xf32> -> tensor<4x64xf32>
    %next = graph.softmax(%rows) : (tensor<4x64xf32>) -> tensor<4x64xf32>
    graph.yield %next : tensor<4x64xf32>
  }
  return %y : tensor<4x4x64xf32>
}
