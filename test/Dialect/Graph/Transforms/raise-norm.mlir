// RUN: tile-opt %s --raise-idioms | FileCheck %s

// Rows are 8 long, so a mean is a sum over 8. A reduction walks its first axis, hence the transposes.
!rows = tensor<4x8xf32>
!columns = tensor<8x4xf32>
!each = tensor<4xf32>
#square = #graph.program<"x = in0:f32; y = mul(x, x); yield y">
#centre = #graph.program<"x = in0:f32; sum = in1:f32; mean = div(sum, 8:f32); y = sub(x, mean); yield y">
#scale = #graph.program<"x = in0:f32; sum = in1:f32; v = div(sum, 8:f32); w = add(v, 0.25:f32); r = rsqrt(w); y = mul(x, r); yield y">
#multiply = #graph.program<"a = in0:f32; b = in1:f32; c = mul(a, b); yield c">
#add = #graph.program<"a = in0:f32; b = in1:f32; c = add(a, b); yield c">

// CHECK-LABEL: @layer_norm
// CHECK: %[[GAIN:.*]] = graph.weight "gain"
// CHECK: %[[BIAS:.*]] = graph.weight "bias"
// CHECK-NEXT: %[[Y:.*]] = graph.norm "layer"(%arg0, %[[GAIN]], %[[BIAS]]) {factor = 2.500000e-01 : f64}
// CHECK-NEXT: return %[[Y]]
func.func @layer_norm(%x: !rows) -> !rows {
  %sum0 = graph.view %x <[8, 4] -> [d1, d0]> : !rows -> !columns
  %sum1 = graph.reduce "sum"(%sum0) : (!columns) -> !each
  %sum = graph.view %sum1 <[4, 8] -> [d0]> : !each -> !rows
  %centred = graph.map #centre(%x, %sum) : (!rows, !rows) -> !rows
  %squares = graph.map #square(%centred) : (!rows) -> !rows
  %energy0 = graph.view %squares <[8, 4] -> [d1, d0]> : !rows -> !columns
  %energy1 = graph.reduce "sum"(%energy0) : (!columns) -> !each
  %energy = graph.view %energy1 <[4, 8] -> [d0]> : !each -> !rows
  %normed = graph.map #scale(%centred, %energy) : (!rows, !rows) -> !rows
  %gain0 = graph.weight "gain" : tensor<8xf32>
  %gain = graph.view %gain0 <[4, 8] -> [d1]> : tensor<8xf32> -> !rows
  %bias0 = graph.weight "bias" : tensor<8xf32>
  %bias = graph.view %bias0 <[4, 8] -> [d1]> : tensor<8xf32> -> !rows
  %gained = graph.map #multiply(%normed, %gain) : (!rows, !rows) -> !rows
  %y = graph.map #add(%gained, %bias) : (!rows, !rows) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @rms_norm
// CHECK-NOT: graph.reduce
// CHECK: %[[Y:.*]] = graph.norm "rms"(%arg0, %{{.*}}) {factor = 2.500000e-01 : f64}
// CHECK-NEXT: return %[[Y]]
func.func @rms_norm(%x: !rows) -> !rows {
  %squares = graph.map #square(%x) : (!rows) -> !rows
  %energy0 = graph.view %squares <[8, 4] -> [d1, d0]> : !rows -> !columns
  %energy1 = graph.reduce "sum"(%energy0) : (!columns) -> !each
  %energy = graph.view %energy1 <[4, 8] -> [d0]> : !each -> !rows
  %y = graph.map #scale(%x, %energy) : (!rows, !rows) -> !rows
  return %y : !rows
}

// As ONNX exports write it.
// CHECK-LABEL: @power_and_division
// CHECK: graph.norm "rms"(%arg0, %{{.*}}) {factor = 2.500000e-01 : f64}
func.func @power_and_division(%x: !rows) -> !rows {
  %squares = graph.map <"x = in0:f32; y = pow(x, 2:f32); yield y">(%x) : (!rows) -> !rows
  %energy0 = graph.view %squares <[8, 4] -> [d1, d0]> : !rows -> !columns
  %energy1 = graph.reduce "sum"(%energy0) : (!columns) -> !each
  %energy = graph.view %energy1 <[4, 8] -> [d0]> : !each -> !rows
  %y = graph.map <"x = in0:f32; sum = in1:f32; v = mul(sum, 0.125:f32); w = add(v, 0.25:f32); r = sqrt(w); y = div(x, r); yield y">(%x, %energy) : (!rows, !rows) -> !rows
  return %y : !rows
}

// A sum over 8 - 1 is no mean.
// CHECK-LABEL: @unbiased_variance
// CHECK-NOT: graph.norm
// CHECK: div({{.}}, 7:f32)
// CHECK-NOT: graph.norm
func.func @unbiased_variance(%x: !rows) -> !rows {
  %sum0 = graph.view %x <[8, 4] -> [d1, d0]> : !rows -> !columns
  %sum1 = graph.reduce "sum"(%sum0) : (!columns) -> !each
  %sum = graph.view %sum1 <[4, 8] -> [d0]> : !each -> !rows
  %centred = graph.map #centre(%x, %sum) : (!rows, !rows) -> !rows
  %squares = graph.map #square(%centred) : (!rows) -> !rows
  %energy0 = graph.view %squares <[8, 4] -> [d1, d0]> : !rows -> !columns
  %energy1 = graph.reduce "sum"(%energy0) : (!columns) -> !each
  %energy = graph.view %energy1 <[4, 8] -> [d0]> : !each -> !rows
  %y = graph.map <"x = in0:f32; sum = in1:f32; v = div(sum, 7:f32); r = rsqrt(v); y = mul(x, r); yield y">(%centred, %energy) : (!rows, !rows) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @epsilon_outside_the_root
// CHECK-NOT: graph.norm
// CHECK: [[ROOT:.]] = sqrt({{.}}); {{.}} = add([[ROOT]], 0.25:f32)
// CHECK-NOT: graph.norm
func.func @epsilon_outside_the_root(%x: !rows) -> !rows {
  %squares = graph.map #square(%x) : (!rows) -> !rows
  %energy0 = graph.view %squares <[8, 4] -> [d1, d0]> : !rows -> !columns
  %energy1 = graph.reduce "sum"(%energy0) : (!columns) -> !each
  %energy = graph.view %energy1 <[4, 8] -> [d0]> : !each -> !rows
  %y = graph.map <"x = in0:f32; sum = in1:f32; v = div(sum, 8:f32); r = sqrt(v); w = add(r, 0.25:f32); y = div(x, w); yield y">(%x, %energy) : (!rows, !rows) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @statistics_of_another_tensor
// CHECK-NOT: graph.norm
// CHECK: graph.reduce "sum"
// CHECK-NOT: graph.norm
func.func @statistics_of_another_tensor(%x: !rows, %other: !rows) -> !rows {
  %squares = graph.map #square(%other) : (!rows) -> !rows
  %energy0 = graph.view %squares <[8, 4] -> [d1, d0]> : !rows -> !columns
  %energy1 = graph.reduce "sum"(%energy0) : (!columns) -> !each
  %energy = graph.view %energy1 <[4, 8] -> [d0]> : !each -> !rows
  %y = graph.map #scale(%x, %energy) : (!rows, !rows) -> !rows
  return %y : !rows
}

// x - sum / 4 is not centred, so all that is left is its RMS norm.
// CHECK-LABEL: @centred_by_something_else
// CHECK: %[[SHIFTED:.*]] = graph.map {{.*}}div({{.}}, 4:f32)
// CHECK: graph.norm "rms"(%[[SHIFTED]],
func.func @centred_by_something_else(%x: !rows) -> !rows {
  %sum0 = graph.view %x <[8, 4] -> [d1, d0]> : !rows -> !columns
  %sum1 = graph.reduce "sum"(%sum0) : (!columns) -> !each
  %sum = graph.view %sum1 <[4, 8] -> [d0]> : !each -> !rows
  %centred = graph.map <"x = in0:f32; sum = in1:f32; part = div(sum, 4:f32); y = sub(x, part); yield y">(%x, %sum) : (!rows, !rows) -> !rows
  %squares = graph.map #square(%centred) : (!rows) -> !rows
  %energy0 = graph.view %squares <[8, 4] -> [d1, d0]> : !rows -> !columns
  %energy1 = graph.reduce "sum"(%energy0) : (!columns) -> !each
  %energy = graph.view %energy1 <[4, 8] -> [d0]> : !each -> !rows
  %y = graph.map #scale(%centred, %energy) : (!rows, !rows) -> !rows
  return %y : !rows
}

// The kernel has a gain for each column only.
// CHECK-LABEL: @gain_for_each_row
// CHECK: %[[NORMED:.*]] = graph.norm "rms"
// CHECK: graph.map {{.*}}mul(a, b); yield c">(%[[NORMED]],
func.func @gain_for_each_row(%x: !rows) -> !rows {
  %squares = graph.map #square(%x) : (!rows) -> !rows
  %energy0 = graph.view %squares <[8, 4] -> [d1, d0]> : !rows -> !columns
  %energy1 = graph.reduce "sum"(%energy0) : (!columns) -> !each
  %energy = graph.view %energy1 <[4, 8] -> [d0]> : !each -> !rows
  %normed = graph.map #scale(%x, %energy) : (!rows, !rows) -> !rows
  %gain0 = graph.weight "gain" : !each
  %gain = graph.view %gain0 <[4, 8] -> [d0]> : !each -> !rows
  %y = graph.map #multiply(%normed, %gain) : (!rows, !rows) -> !rows
  return %y : !rows
}

// (n + bias) × gain is not n × gain + bias.
// CHECK-LABEL: @bias_before_gain
// CHECK: %[[BIAS:.*]] = graph.weight "bias"
// CHECK: %[[NORMED:.*]] = graph.norm "layer"(%arg0, %{{.*}}, %[[BIAS]])
// CHECK: graph.map {{.*}}mul(a, b); yield c">(%[[NORMED]],
func.func @bias_before_gain(%x: !rows) -> !rows {
  %sum0 = graph.view %x <[8, 4] -> [d1, d0]> : !rows -> !columns
  %sum1 = graph.reduce "sum"(%sum0) : (!columns) -> !each
  %sum = graph.view %sum1 <[4, 8] -> [d0]> : !each -> !rows
  %centred = graph.map #centre(%x, %sum) : (!rows, !rows) -> !rows
  %squares = graph.map #square(%centred) : (!rows) -> !rows
  %energy0 = graph.view %squares <[8, 4] -> [d1, d0]> : !rows -> !columns
  %energy1 = graph.reduce "sum"(%energy0) : (!columns) -> !each
  %energy = graph.view %energy1 <[4, 8] -> [d0]> : !each -> !rows
  %normed = graph.map #scale(%centred, %energy) : (!rows, !rows) -> !rows
  %bias0 = graph.weight "bias" : tensor<8xf32>
  %bias = graph.view %bias0 <[4, 8] -> [d1]> : tensor<8xf32> -> !rows
  %biased = graph.map #add(%normed, %bias) : (!rows, !rows) -> !rows
  %gain0 = graph.weight "gain" : tensor<8xf32>
  %gain = graph.view %gain0 <[4, 8] -> [d1]> : tensor<8xf32> -> !rows
  %y = graph.map #multiply(%biased, %gain) : (!rows, !rows) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @intermediate_used_again
// CHECK: graph.reduce "sum"
// CHECK: %[[CENTRED:.*]] = graph.map {{.*}}sub(
// CHECK: %[[Y:.*]] = graph.norm "layer"(%arg0,
// CHECK-NEXT: return %[[Y]], %[[CENTRED]]
func.func @intermediate_used_again(%x: !rows) -> (!rows, !rows) {
  %sum0 = graph.view %x <[8, 4] -> [d1, d0]> : !rows -> !columns
  %sum1 = graph.reduce "sum"(%sum0) : (!columns) -> !each
  %sum = graph.view %sum1 <[4, 8] -> [d0]> : !each -> !rows
  %centred = graph.map #centre(%x, %sum) : (!rows, !rows) -> !rows
  %squares = graph.map #square(%centred) : (!rows) -> !rows
  %energy0 = graph.view %squares <[8, 4] -> [d1, d0]> : !rows -> !columns
  %energy1 = graph.reduce "sum"(%energy0) : (!columns) -> !each
  %energy = graph.view %energy1 <[4, 8] -> [d0]> : !each -> !rows
  %y = graph.map #scale(%centred, %energy) : (!rows, !rows) -> !rows
  return %y, %centred : !rows, !rows
}
