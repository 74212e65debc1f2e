// RUN: tile-opt %s --split-input-file --linalg-to-graph | FileCheck %s

// A contraction has K last in both factors, so a matmul's right one is transposed.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[W:.*]] = graph.weight "fc.weight" : tensor<8x6xf32>
// CHECK-NEXT: %[[T:.*]] = graph.view %[[W]] <[6, 8] -> [d1, d0]>
// CHECK-NEXT: %[[Y:.*]] = graph.contract(%arg0, %[[T]])
// CHECK-NEXT: return %[[Y]]
ml_program.global private @fc.weight(#ml_program.extern<tensor<8x6xf32>>) : tensor<8x6xf32>
func.func @matmul(%x: tensor<4x8xf32>) -> tensor<4x6xf32> {
  %w = ml_program.global_load_const @fc.weight : tensor<8x6xf32>
  %zero = arith.constant dense<0.0> : tensor<4x6xf32>
  %y = linalg.matmul ins(%x, %w : tensor<4x8xf32>, tensor<8x6xf32>) outs(%zero : tensor<4x6xf32>) -> tensor<4x6xf32>
  return %y : tensor<4x6xf32>
}

// -----

// Starting values other than zero are added afterwards.
// CHECK-LABEL: func.func @main
// CHECK:      %[[Y:.*]] = graph.contract
// CHECK-NEXT: graph.map {{.*}}add(a, b){{.*}}({{.*}}%arg1
func.func @accumulates(%x: tensor<4x4xf32>, %start: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = linalg.matmul ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%start : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

// 4 windows, 2 apart, of 3 positions × 5 channels: a product with K = 15.
// CHECK-LABEL: func.func @main
// CHECK: %[[WINDOWS:.*]] = graph.view %arg0 <[4, (3, 5)] -> [0, 2 * d0 + d1, d2]>
// CHECK: graph.contract(%[[WINDOWS]], %{{.*}}) : (tensor<4x15xf32>, tensor<6x15xf32>) -> tensor<4x6xf32>
func.func @convolution(%x: tensor<1x9x5xf32>, %w: tensor<3x5x6xf32>) -> tensor<1x4x6xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x4x6xf32>
  %y = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>}
      ins(%x, %w : tensor<1x9x5xf32>, tensor<3x5x6xf32>) outs(%zero : tensor<1x4x6xf32>) -> tensor<1x4x6xf32>
  return %y : tensor<1x4x6xf32>
}

// -----

// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[T:.*]] = graph.view %arg0 <[8, 4] -> [d1, d0]>
// CHECK-NEXT: graph.reduce "sum"(%[[T]])
func.func @sum(%x: tensor<4x8xf32>) -> tensor<4xf32> {
  %zero = arith.constant dense<0.0> : tensor<4xf32>
  %y = linalg.reduce { arith.addf } ins(%x : tensor<4x8xf32>) outs(%zero : tensor<4xf32>) dimensions = [1]
  return %y : tensor<4xf32>
}

// -----

// Not associative, so it keeps its order.
// CHECK-LABEL: func.func @main
// CHECK-NOT: graph.reduce
// CHECK: graph.fold {{.*}}sub(
func.func @alternating_sum(%x: tensor<8x4xf32>, %start: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.reduce ins(%x : tensor<8x4xf32>) outs(%start : tensor<4xf32>) dimensions = [0]
    (%value: f32, %running: f32) {
      %next = arith.subf %value, %running : f32
      linalg.yield %next : f32
    }
  return %y : tensor<4xf32>
}

// -----

// Indices are clamped once, to the table's last row, 100 - 1.
// CHECK-LABEL: func.func @main
// CHECK: graph.map {{.*}}min({{.}}, 99:i{{32|64}})
// CHECK: graph.gather(%arg0, %{{.*}}) : (tensor<100x8xf32>, tensor<4xi32>) -> tensor<4x8xf32>
func.func @embedding(%table: tensor<100x8xf32>, %ids: tensor<4xi64>) -> tensor<4x8xf32> {
  %empty = tensor.empty() : tensor<4x8xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<4xi64>) outs(%empty : tensor<4x8xf32>) {
  ^bb0(%id: i64, %out: f32):
    %row = arith.index_cast %id : i64 to index
    %column = linalg.index 1 : index
    %value = tensor.extract %table[%row, %column] : tensor<100x8xf32>
    linalg.yield %value : f32
  } -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

// -----

// Subscripts that are loop indices make a view, not a gather.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[Y:.*]] = graph.view %arg0 <[4, 8] -> [d1]>
// CHECK-NEXT: return %[[Y]]
func.func @broadcast_by_extract(%row: tensor<8xf32>) -> tensor<4x8xf32> {
  %y = tensor.generate {
  ^bb0(%i: index, %j: index):
    %value = tensor.extract %row[%j] : tensor<8xf32>
    tensor.yield %value : f32
  } : tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}
