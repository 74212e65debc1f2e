// RUN: tile-opt %s --split-large-products=tiles=1 | FileCheck %s
// RUN: tile-opt %s --split-large-products=tiles=2 | FileCheck %s --check-prefix=ROOMY

// The result has 256 × 256 × 4 = 262,144 bytes, over a third of a tile's 637,872. Pieces of at most
// a sixth make three, and 256 / 3 rounds up to 96 columns.
// CHECK: graph.contract{{.*}} -> tensor<256x96xf32>
// CHECK: %[[A:.*]] = graph.map{{.*}} -> tensor<256x96xf16>
// CHECK: graph.view %{{.*}} <[96, 8] -> [d0 + 96, d1]>
// CHECK: %[[B:.*]] = graph.map{{.*}} -> tensor<256x96xf16>
// CHECK: graph.view %{{.*}} <[64, 8] -> [d0 + 192, d1]>
// CHECK: %[[C:.*]] = graph.map{{.*}} -> tensor<256x64xf16>
// CHECK: graph.concat %[[A]], %[[B]], %[[C]] along 1

// ROOMY: graph.contract{{.*}} -> tensor<256x256xf32>
// ROOMY-NOT: graph.concat
func.func @main(%x: tensor<256x8xf16>) -> tensor<256x256xf16> {
  %w = graph.weight "w" : tensor<256x8xf16>
  %0 = graph.contract(%x, %w) : (tensor<256x8xf16>, tensor<256x8xf16>) -> tensor<256x256xf32>
  %1 = graph.map <"a = in0:f32; b = convert(a):f16; yield b">(%0) : (tensor<256x256xf32>) -> tensor<256x256xf16>
  return %1 : tensor<256x256xf16>
}
