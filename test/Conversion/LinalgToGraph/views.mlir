// RUN: tile-opt %s --split-input-file --linalg-to-graph | FileCheck %s

// A reshape and a transpose are one view: head d0 starts at column 72 × d0.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[Y:.*]] = graph.view %arg0 <[16, 729, 72] -> [d1, 72 * d0 + d2]>
// CHECK-NEXT: return %[[Y]]
func.func @heads(%x: tensor<729x1152xf16>) -> tensor<16x729x72xf16> {
  %split = tensor.expand_shape %x [[0], [1, 2]] output_shape [729, 16, 72] : tensor<729x1152xf16> into tensor<729x16x72xf16>
  %empty = tensor.empty() : tensor<16x729x72xf16>
  %y = linalg.transpose ins(%split : tensor<729x16x72xf16>) outs(%empty : tensor<16x729x72xf16>) permutation = [1, 0, 2]
  return %y : tensor<16x729x72xf16>
}

// -----

// Padded by 2, then every third from 1: 3 × d0 + 1 - 2.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: graph.view %arg0 <[4] -> [3 * d0 - 1] where [3 * d0 - 1 in 8]> {fill = 7 : i64}
func.func @slice_of_padding(%x: tensor<8xi32>) -> tensor<4xi32> {
  %seven = arith.constant 7 : i32
  %padded = tensor.pad %x low[2] high[2] {
  ^bb0(%i: index):
    tensor.yield %seven : i32
  } : tensor<8xi32> to tensor<12xi32>
  %y = tensor.extract_slice %padded[1] [4] [3] : tensor<12xi32> to tensor<4xi32>
  return %y : tensor<4xi32>
}

// -----

// CHECK-LABEL: func.func @main
// CHECK-NEXT: graph.concat %arg0, %arg1 along 0 : {{.*}} -> tensor<197x8xf32>
func.func @class_token(%token: tensor<1x8xf32>, %patches: tensor<196x8xf32>) -> tensor<197x8xf32> {
  %y = tensor.concat dim(0) %token, %patches : (tensor<1x8xf32>, tensor<196x8xf32>) -> tensor<197x8xf32>
  return %y : tensor<197x8xf32>
}
