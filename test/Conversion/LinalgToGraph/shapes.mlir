// RUN: tile-opt %s --linalg-to-graph=shape=x=3x8 | FileCheck %s
// RUN: tilec %s --dynamic 2,5 --emit graph | FileCheck %s --check-prefix=SIZES
// RUN: not tilec %s --emit graph 2>&1 | FileCheck %s --check-prefix=OPEN
// RUN: not tilec %s --shape x=3x9 --emit graph 2>&1 | FileCheck %s --check-prefix=FIXED
// RUN: not tilec %s --shape y=3x8 --emit graph 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// The size reaches the result through the shape arithmetic: 3 × 8 = 24.
// CHECK: func.func @main(%arg0: tensor<3x8xf32>) -> tensor<24xf32>

// The largest comes first.
// SIZES: func.func @main_5({{.*}}) -> tensor<40xf32>
// SIZES: func.func @main_2({{.*}}) -> tensor<16xf32>

// FIXED: error: --shape x=3x9: axis 1 of 'x' is fixed at 8
// UNKNOWN: error: --shape y=3x8: expected NAME=4x128, where NAME is a number or one of: x

// OPEN: shapes.mlir:[[@LINE+2]]:1: error: the input 'x' has the shape ?x8
// OPEN-NEXT: note: fix it with --shape x=
func.func @main(%x: tensor<?x8xf32> {ml_program.identifier = "x"}) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %eight = arith.constant 8 : index
  %rows = tensor.dim %x, %zero : tensor<?x8xf32>
  %length = arith.muli %rows, %eight : index
  %shape = tensor.from_elements %length : tensor<1xindex>
  %y = tensor.reshape %x(%shape) : (tensor<?x8xf32>, tensor<1xindex>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
