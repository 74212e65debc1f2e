// RUN: not tile-opt %s --deal-layers 2>&1 | FileCheck %s -DPASS=deal-layers -DLEVEL=mid
// RUN: not tile-opt %s --to-mid 2>&1 | FileCheck %s -DPASS=store-hard-views -DLEVEL=graph
// RUN: not tile-opt %s --to-exchange 2>&1 | FileCheck %s -DPASS=tile-to-exchange -DLEVEL=tile

// CHECK: error: --[[PASS]] works on the [[LEVEL]] level, and 'arith.negf' is not of it
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.negf %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
