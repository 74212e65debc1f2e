// RUN: tile-opt %s --raise-idioms | FileCheck %s

// Square, so that a reduction along the wrong axis still has the right shape.
!rows = tensor<8x8xf32>
!each = tensor<8xf32>
#weigh = #graph.program<"x = in0:f32; peak = in1:f32; gap = sub(x, peak); y = exp(gap); yield y">
#divide = #graph.program<"a = in0:f32; b = in1:f32; c = div(a, b); yield c">

// CHECK-LABEL: @along_rows
// CHECK-NEXT: %[[Y:.*]] = graph.softmax(%arg0) :
// CHECK-NEXT: return %[[Y]]
func.func @along_rows(%x: !rows) -> !rows {
  %peak0 = graph.view %x <[8, 8] -> [d1, d0]> : !rows -> !rows
  %peak1 = graph.reduce "max"(%peak0) : (!rows) -> !each
  %peak = graph.view %peak1 <[8, 8] -> [d0]> : !each -> !rows
  %weights = graph.map #weigh(%x, %peak) : (!rows, !rows) -> !rows
  %total0 = graph.view %weights <[8, 8] -> [d1, d0]> : !rows -> !rows
  %total1 = graph.reduce "sum"(%total0) : (!rows) -> !each
  %total = graph.view %total1 <[8, 8] -> [d0]> : !each -> !rows
  %y = graph.map #divide(%weights, %total) : (!rows, !rows) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @along_columns
// CHECK-NEXT: %[[T:.*]] = graph.view %arg0 <[8, 8] -> [d1, d0]>
// CHECK-NEXT: %[[Y:.*]] = graph.softmax(%[[T]])
// CHECK-NEXT: graph.view %[[Y]] <[8, 8] -> [d1, d0]>
func.func @along_columns(%x: !rows) -> !rows {
  %peak0 = graph.reduce "max"(%x) : (!rows) -> !each
  %peak = graph.view %peak0 <[8, 8] -> [d1]> : !each -> !rows
  %weights = graph.map #weigh(%x, %peak) : (!rows, !rows) -> !rows
  %total0 = graph.reduce "sum"(%weights) : (!rows) -> !each
  %total = graph.view %total0 <[8, 8] -> [d1]> : !each -> !rows
  %y = graph.map #divide(%weights, %total) : (!rows, !rows) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @maximum_along_another_axis
// CHECK-NOT: graph.softmax
// CHECK: graph.reduce "max"(%arg0)
// CHECK-NOT: graph.softmax
func.func @maximum_along_another_axis(%x: !rows) -> !rows {
  %peak0 = graph.reduce "max"(%x) : (!rows) -> !each
  %peak = graph.view %peak0 <[8, 8] -> [d1]> : !each -> !rows
  %weights = graph.map #weigh(%x, %peak) : (!rows, !rows) -> !rows
  %total0 = graph.view %weights <[8, 8] -> [d1, d0]> : !rows -> !rows
  %total1 = graph.reduce "sum"(%total0) : (!rows) -> !each
  %total = graph.view %total1 <[8, 8] -> [d0]> : !each -> !rows
  %y = graph.map #divide(%weights, %total) : (!rows, !rows) -> !rows
  return %y : !rows
}

// Each row's sum divides a column.
// CHECK-LABEL: @sum_spread_along_another_axis
// CHECK-NOT: graph.softmax
// CHECK: graph.reduce "sum"
// CHECK-NOT: graph.softmax
func.func @sum_spread_along_another_axis(%x: !rows) -> !rows {
  %peak0 = graph.view %x <[8, 8] -> [d1, d0]> : !rows -> !rows
  %peak1 = graph.reduce "max"(%peak0) : (!rows) -> !each
  %peak = graph.view %peak1 <[8, 8] -> [d0]> : !each -> !rows
  %weights = graph.map #weigh(%x, %peak) : (!rows, !rows) -> !rows
  %total0 = graph.view %weights <[8, 8] -> [d1, d0]> : !rows -> !rows
  %total1 = graph.reduce "sum"(%total0) : (!rows) -> !each
  %total = graph.view %total1 <[8, 8] -> [d1]> : !each -> !rows
  %y = graph.map #divide(%weights, %total) : (!rows, !rows) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @maximum_of_another_tensor
// CHECK-NOT: graph.softmax
// CHECK: graph.view %arg1
// CHECK-NOT: graph.softmax
func.func @maximum_of_another_tensor(%x: !rows, %other: !rows) -> !rows {
  %peak0 = graph.view %other <[8, 8] -> [d1, d0]> : !rows -> !rows
  %peak1 = graph.reduce "max"(%peak0) : (!rows) -> !each
  %peak = graph.view %peak1 <[8, 8] -> [d0]> : !each -> !rows
  %weights = graph.map #weigh(%x, %peak) : (!rows, !rows) -> !rows
  %total0 = graph.view %weights <[8, 8] -> [d1, d0]> : !rows -> !rows
  %total1 = graph.reduce "sum"(%total0) : (!rows) -> !each
  %total = graph.view %total1 <[8, 8] -> [d0]> : !each -> !rows
  %y = graph.map #divide(%weights, %total) : (!rows, !rows) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @base_two
// CHECK-NOT: graph.softmax
// CHECK: exp2(
// CHECK-NOT: graph.softmax
func.func @base_two(%x: !rows) -> !rows {
  %peak0 = graph.view %x <[8, 8] -> [d1, d0]> : !rows -> !rows
  %peak1 = graph.reduce "max"(%peak0) : (!rows) -> !each
  %peak = graph.view %peak1 <[8, 8] -> [d0]> : !each -> !rows
  %weights = graph.map <"x = in0:f32; peak = in1:f32; gap = sub(x, peak); y = exp2(gap); yield y">(%x, %peak) : (!rows, !rows) -> !rows
  %total0 = graph.view %weights <[8, 8] -> [d1, d0]> : !rows -> !rows
  %total1 = graph.reduce "sum"(%total0) : (!rows) -> !each
  %total = graph.view %total1 <[8, 8] -> [d0]> : !each -> !rows
  %y = graph.map #divide(%weights, %total) : (!rows, !rows) -> !rows
  return %y : !rows
}

// Zeros for a row of nothing but -inf, which the kernel gives anyway.
// CHECK-LABEL: @guarded
// CHECK-NEXT: %[[Y:.*]] = graph.softmax(%arg0) {guarded}
// CHECK-NEXT: return %[[Y]]
func.func @guarded(%x: !rows) -> !rows {
  %weights = graph.softmax(%x) : (!rows) -> !rows
  %hidden = graph.map <"x = in0:f32; y = eq(x, -inf:f32); yield y">(%x) : (!rows) -> tensor<8x8xi1>
  %all0 = graph.view %hidden <[8, 8] -> [d1, d0]> : tensor<8x8xi1> -> tensor<8x8xi1>
  %all1 = graph.reduce "and"(%all0) : (tensor<8x8xi1>) -> tensor<8xi1>
  %all = graph.view %all1 <[8, 8] -> [d0]> : tensor<8xi1> -> tensor<8x8xi1>
  %y = graph.map <"all = in0:i1; w = in1:f32; y = select(all, 0:f32, w); yield y">(%all, %weights) : (tensor<8x8xi1>, !rows) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @guarded_against_another_value
// CHECK-NEXT: graph.softmax(%arg0) :
// CHECK: select(
func.func @guarded_against_another_value(%x: !rows) -> !rows {
  %weights = graph.softmax(%x) : (!rows) -> !rows
  %hidden = graph.map <"x = in0:f32; y = eq(x, -1:f32); yield y">(%x) : (!rows) -> tensor<8x8xi1>
  %all0 = graph.view %hidden <[8, 8] -> [d1, d0]> : tensor<8x8xi1> -> tensor<8x8xi1>
  %all1 = graph.reduce "and"(%all0) : (tensor<8x8xi1>) -> tensor<8xi1>
  %all = graph.view %all1 <[8, 8] -> [d0]> : tensor<8xi1> -> tensor<8x8xi1>
  %y = graph.map <"all = in0:i1; w = in1:f32; y = select(all, 0:f32, w); yield y">(%all, %weights) : (tensor<8x8xi1>, !rows) -> !rows
  return %y : !rows
}
