// RUN: tile-opt %s --split-input-file --linalg-to-graph | FileCheck %s

// The loop runs for 1, 3 and 5, and its call is inlined.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: graph.repeat 3(%arg0)
// CHECK: exp(
// CHECK-NEXT: graph.yield
func.func private @step(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = math.exp %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func @loop(%x: tensor<4xf32>) -> tensor<4xf32> {
  %first = arith.constant 1 : index
  %end = arith.constant 6 : index
  %step = arith.constant 2 : index
  %y = scf.for %i = %first to %end step %step iter_args(%carried = %x) -> tensor<4xf32> {
    %next = func.call @step(%carried) : (tensor<4xf32>) -> tensor<4xf32>
    scf.yield %next : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// -----

// The machine cannot branch, so both sides are computed.
// CHECK-LABEL: func.func @main
// CHECK: exp(
// CHECK: select(
func.func @branch_on_data(%flag: i1, %x: tensor<4xf32>) -> tensor<4xf32> {
  %y = scf.if %flag -> tensor<4xf32> {
    %grown = math.exp %x : tensor<4xf32>
    scf.yield %grown : tensor<4xf32>
  } else {
    scf.yield %x : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// -----

// An assertion on an input's values becomes a range on its port: 0 ≤ id < 100.
// CHECK-LABEL: func.func @main
// CHECK-SAME: {name = "ids", range = [0, 99],
func.func @assertion(%ids: tensor<4xi64> {ml_program.identifier = "ids"}) -> tensor<4xi64> {
  %zero = arith.constant 0 : i64
  %rows = arith.constant 100 : i64
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%ids : tensor<4xi64>) outs(%ids : tensor<4xi64>) {
  ^bb0(%id: i64, %out: i64):
    %low = arith.cmpi sge, %id, %zero : i64
    cf.assert %low, "negative id"
    %high = arith.cmpi slt, %id, %rows : i64
    cf.assert %high, "id past the table"
    linalg.yield %id : i64
  } -> tensor<4xi64>
  return %y : tensor<4xi64>
}
