// RUN: tile-opt %s --name-operations --assign-precision=precision=f16 | FileCheck %s --check-prefixes=CHECK,F16
// RUN: tile-opt %s --name-operations --assign-precision=precision=f8 | FileCheck %s --check-prefixes=CHECK,F8

!t = tensor<8x8xf32>

// The tiles hold f16, and the ports stay f32, the default type: the host converts.
// CHECK-LABEL: @product(%arg0: tensor<8x8xf16>) -> tensor<8x8xf16>
// CHECK-SAME: inputs = [{name = "input_0", shape = [8, 8]}]
// F16: graph.contract(%arg0, %{{.*}}) {{.*}} : (tensor<8x8xf16>, tensor<8x8xf16>) -> tensor<8x8xf16>
// Uncalibrated, both magnitudes are 1, and 1 / 240 rounds up to 2^-7. Activations get a bit to spare.
// F8-DAG: graph.scale "fc/input" = -6
// F8-DAG: graph.scale "fc/weights" = -7
// F8-DAG: %[[SCALE:.*]] = graph.scale "fc/product" = -13
// F8: graph.contract({{.*}}, %[[SCALE]]) {{.*}} : (tensor<8x8xf8E4M3FNUZ>, tensor<8x8xf8E4M3FNUZ>, tensor<i32>) -> tensor<8x8xf16>
func.func @product(%x: !t) -> !t {
  %w = graph.weight "fc.weight" : !t
  %0 = graph.contract(%x, %w) : (!t, !t) -> !t
  return %0 : !t
}

// Only products by weights go to f8.
// CHECK-LABEL: @two_activations
// CHECK-NEXT: graph.contract(%arg0, %arg1) {{.*}} : (tensor<8x8xf16>, tensor<8x8xf16>) -> tensor<8x8xf16>
func.func @two_activations(%x: !t, %y: !t) -> !t {
  %0 = graph.contract(%x, %y) : (!t, !t) -> !t
  return %0 : !t
}

// CHECK-LABEL: @widened_by_a_plan
// CHECK: graph.contract{{.*}} : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
func.func @widened_by_a_plan(%x: !t) -> !t {
  %w = graph.weight "fc.weight" : !t
  %0 = graph.contract(%x, %w) {tilec.precision = "f32"} : (!t, !t) -> !t
  return %0 : !t
}

// 256² is already past the largest f16, 65,504.
// CHECK-LABEL: @sum_of_squares
// CHECK:      %[[SQUARES:.*]] = graph.map <"a = in0:f16; b = convert(a):f32; c = mul(b, b); yield c">
// CHECK-NEXT: graph.reduce "sum"(%[[SQUARES]]) {{.*}} -> tensor<8xf32>
func.func @sum_of_squares(%x: !t) -> tensor<8xf32> {
  %0 = graph.contract(%x, %x) : (!t, !t) -> !t
  %1 = graph.map <"a = in0:f32; b = mul(a, a); yield b">(%0) : (!t) -> !t
  %2 = graph.reduce "sum"(%1) : (!t) -> tensor<8xf32>
  return %2 : tensor<8xf32>
}

// 1e-12 is 0 in f16.
// CHECK-LABEL: @epsilon
// CHECK: graph.norm "rms"{{.*}}factor = 9.9999999999999998E-13 : f64{{.*}} -> tensor<8x8xf16>
func.func @epsilon(%x: !t) -> !t {
  %gain = graph.weight "norm.weight" : tensor<8xf32>
  %0 = graph.norm "rms"(%x, %gain) {factor = 1.0e-12} : (!t, tensor<8xf32>) -> !t
  return %0 : !t
}

// CHECK-LABEL: @integers
// CHECK-NEXT: graph.map <"a = in0:i32; b = mul(a, a); yield b">
func.func @integers(%x: tensor<8xi32>) -> tensor<8xi32> {
  %0 = graph.map <"a = in0:i32; b = mul(a, a); yield b">(%x) : (tensor<8xi32>) -> tensor<8xi32>
  return %0 : tensor<8xi32>
}

// The product of two quantisation steps is often below the range of f16.
// CHECK-LABEL: @scale_of_integers
// CHECK: graph.map {{.*}}mul{{.*}} -> tensor<f32>
func.func @scale_of_integers(%x: tensor<8x8xi32>, %step: tensor<f32>) -> !t {
  %0 = graph.map <"a = in0:f32; b = mul(a, 0.001:f32); yield b">(%step) : (tensor<f32>) -> tensor<f32>
  %1 = graph.view %0 <[8, 8] -> []> : tensor<f32> -> !t
  %2 = graph.map <"a = in0:i32; b = convert(a):f32; c = in1:f32; d = mul(b, c); yield d">(%x, %1) : (tensor<8x8xi32>, !t) -> !t
  return %2 : !t
}
