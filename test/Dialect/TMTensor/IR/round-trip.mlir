// RUN: %round-trip | FileCheck %s

// CHECK-LABEL: @attention
// CHECK-NEXT: tm_tensor.attention {is_causal = true} ins(%arg0, %arg0, %arg0 : {{.*}}) outs(%arg0 : tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
func.func @attention(%q: tensor<1x4x8xf32>) {
  %0 = tm_tensor.attention {is_causal = true} ins(%q, %q, %q : tensor<1x4x8xf32>, tensor<1x4x8xf32>, tensor<1x4x8xf32>) outs(%q : tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
  return
}

// CHECK-LABEL: @scan
// CHECK-NEXT: tm_tensor.scan dimension(0) inclusive(true) ins(%arg0 : tensor<4xi32>) outs(%arg0, %arg1 : tensor<4xi32>, tensor<i32>) {
// CHECK:      } -> tensor<4xi32>, tensor<i32>
func.func @scan(%x: tensor<4xi32>, %start: tensor<i32>) {
  %0:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%x : tensor<4xi32>) outs(%x, %start : tensor<4xi32>, tensor<i32>) {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    tm_tensor.yield %sum : i32
  } -> tensor<4xi32>, tensor<i32>
  return
}

// CHECK-LABEL: @scatter
// CHECK-NEXT: tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false) ins(%arg0, %arg1 :
func.func @scatter(%x: tensor<4xi32>, %indices: tensor<4x1xi32>) {
  %0 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false) ins(%x, %indices : tensor<4xi32>, tensor<4x1xi32>) outs(%x : tensor<4xi32>) {
  ^bb0(%update: i32, %old: i32):
    tm_tensor.yield %update : i32
  } -> tensor<4xi32>
  return
}

// CHECK-LABEL: @sort
// CHECK-NEXT: tm_tensor.sort dimension(0) outs(%arg0 : tensor<4xi32>) {
func.func @sort(%x: tensor<4xi32>) {
  %0 = tm_tensor.sort dimension(0) outs(%x : tensor<4xi32>) {
  ^bb0(%a: i32, %b: i32):
    %less = arith.cmpi slt, %a, %b : i32
    tm_tensor.yield %less : i1
  } -> tensor<4xi32>
  return
}
