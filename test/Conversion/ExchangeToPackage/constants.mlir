// RUN: tilec %s --tiles 3 -o %t.pkg
// RUN: tile-sim %t.pkg --check | FileCheck %s

// The package writer evaluates the expression: 1·1 + 2·2 = 5, 1·3 + 2·4 = 11, and 3·3 + 4·4 = 25.
// CHECK: 5, 11, 11, 25
func.func @main() -> tensor<2x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %zero = arith.constant dense<0.0> : tensor<2x2xf32>
  %transposed = linalg.transpose ins(%w : tensor<2x2xf32>) outs(%zero : tensor<2x2xf32>) permutation = [1, 0]
  %y = linalg.matmul ins(%w, %transposed : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zero : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
