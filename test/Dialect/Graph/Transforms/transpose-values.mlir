// RUN: tile-opt %s --transpose-values=tiles=4 --split-input-file | FileCheck %s

// Each of two heads has 20 keys, padded to 32, and two panels of values.
// CHECK-LABEL: @joined
// CHECK: graph.contract
// CHECK: graph.contract{{.*}}tilec.name = "a/values"{{.*}} -> tensor<16x128xf16>
// CHECK: graph.attention
func.func @joined(%q: tensor<2x5x32xf16>, %x: tensor<20x8xf16>, %w: tensor<128x8xf16>) -> tensor<2x5x32xf16> {
  %both = graph.contract(%x, %w) : (tensor<20x8xf16>, tensor<128x8xf16>) -> tensor<20x128xf16>
  %k = graph.view %both <[2, 20, 32] -> [d1, 32 * d0 + d2]> : tensor<20x128xf16> -> tensor<2x20x32xf16>
  %v = graph.view %both <[2, 20, 32] -> [d1, 32 * d0 + d2 + 64]> : tensor<20x128xf16> -> tensor<2x20x32xf16>
  %y = graph.attention(%q, %k, %v) {factor = 1.0, tilec.name = "a"}
      : (tensor<2x5x32xf16>, tensor<2x20x32xf16>, tensor<2x20x32xf16>) -> tensor<2x5x32xf16>
  return %y : tensor<2x5x32xf16>
}

// -----

// A product of their own can give the values either way round.
// CHECK-LABEL: @apart
// CHECK: graph.contract
// CHECK-NOT: graph.contract
func.func @apart(%q: tensor<2x5x32xf16>, %k: tensor<2x20x32xf16>, %x: tensor<20x8xf16>, %w: tensor<64x8xf16>) -> tensor<2x5x32xf16> {
  %own = graph.contract(%x, %w) : (tensor<20x8xf16>, tensor<64x8xf16>) -> tensor<20x64xf16>
  %v = graph.view %own <[2, 20, 32] -> [d1, 32 * d0 + d2]> : tensor<20x64xf16> -> tensor<2x20x32xf16>
  %y = graph.attention(%q, %k, %v) {factor = 1.0}
      : (tensor<2x5x32xf16>, tensor<2x20x32xf16>, tensor<2x20x32xf16>) -> tensor<2x5x32xf16>
  return %y : tensor<2x5x32xf16>
}
