// RUN: tile-opt %s --split-input-file --loop-over-pieces='bytes=1024' | FileCheck %s

// The hidden value has 16 × 64 × 4 = 4096 bytes, so both products run on 4 rows at a time.
// CHECK-LABEL: @fused
// CHECK: graph.repeat 4()
// CHECK: graph.contract({{.*}}) -> tensor<4x64xf32>
// CHECK: graph.contract({{.*}}) -> tensor<4x2xf32>
func.func @fused(%x: tensor<16x2xf32>, %up: tensor<64x2xf32>, %down: tensor<2x64xf32>) -> tensor<16x2xf32> {
  %h = graph.contract(%x, %up) : (tensor<16x2xf32>, tensor<64x2xf32>) -> tensor<16x64xf32>
  %y = graph.contract(%h, %down) : (tensor<16x64xf32>, tensor<2x64xf32>) -> tensor<16x2xf32>
  return %y : tensor<16x2xf32>
}

// -----

// 13 rows have no divisor, so 4 pieces of 3 leave one.
// CHECK-LABEL: @rest
// CHECK: graph.repeat 4()
// CHECK: graph.softmax({{.*}}) -> tensor<3x64xf32>
// CHECK: graph.softmax({{.*}}) -> tensor<1x64xf32>
// CHECK: graph.concat
func.func @rest(%x: tensor<13x64xf32>) -> tensor<13x64xf32> {
  %y = graph.softmax(%x) : (tensor<13x64xf32>) -> tensor<13x64xf32>
  return %y : tensor<13x64xf32>
}

// -----

// Each piece of 8 queries sees 8 keys more.
// CHECK-LABEL: @causal
// CHECK: graph.repeat 2()
// CHECK: graph.attention(%{{.*}}, %arg1, %arg1) {advance = [8], diagonal = 0
func.func @causal(%q: tensor<4x1x16x8xf32>, %k: tensor<1x16x8xf32>) -> tensor<4x1x16x8xf32> {
  %y = graph.attention(%q, %k, %k) {factor = 1.0, diagonal = 0}
      : (tensor<4x1x16x8xf32>, tensor<1x16x8xf32>, tensor<1x16x8xf32>) -> tensor<4x1x16x8xf32>
  return %y : tensor<4x1x16x8xf32>
}

// -----

// A sum has only its terms to cut, and so gives a partial result for each piece.
// CHECK-LABEL: @sum
// CHECK: %[[PARTS:.*]] = graph.repeat 4()
// CHECK: graph.reduce "sum"(%[[PARTS]]) : (tensor<4xf32>)
func.func @sum(%x: tensor<1024xf32>) -> tensor<f32> {
  %y = graph.reduce "sum"(%x) : (tensor<1024xf32>) -> tensor<f32>
  return %y : tensor<f32>
}
