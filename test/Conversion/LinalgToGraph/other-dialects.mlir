// RUN: tile-opt %s --split-input-file --linalg-to-graph | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK: graph.reduce "sum"
func.func @tosa(%x: tensor<4x8xf32>) -> tensor<4x1xf32> {
  %y = tosa.reduce_sum %x {axis = 1 : i32} : (tensor<4x8xf32>) -> tensor<4x1xf32>
  return %y : tensor<4x1xf32>
}

// -----

// The default scale is 1 / sqrt(16).
// CHECK-LABEL: func.func @main
// CHECK: graph.attention(%arg0, %arg1, %arg2) {{.*}}factor = 2.500000e-01
!heads = tensor<2x4x16xf32>
func.func @attention(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %empty = tensor.empty() : !heads
  %y = tm_tensor.attention ins(%q, %k, %v : !heads, !heads, !heads) outs(%empty : !heads) -> !heads
  return %y : !heads
}

// -----

// A short sort counts the elements before each, and picks each place by that count.
// CHECK-LABEL: func.func @main
// CHECK: graph.reduce "sum"
// CHECK: graph.reduce "max"
func.func @sort(%x: tensor<5xi32>) -> tensor<5xi32> {
  %y = tm_tensor.sort dimension(0) outs(%x : tensor<5xi32>) {
  ^bb0(%a: i32, %b: i32):
    %less = arith.cmpi slt, %a, %b : i32
    tm_tensor.yield %less : i1
  } -> tensor<5xi32>
  return %y : tensor<5xi32>
}
