// RUN: %round-trip | FileCheck %s

// CHECK-LABEL: @constants
// CHECK-NEXT: graph.weight "fc.weight" : tensor<8x4xf32>
// CHECK-NEXT: graph.literal dense<[1, 2]> : tensor<2xi32> -> tensor<2xi32>
// CHECK-NEXT: graph.iota : tensor<5xi64>
// CHECK-NEXT: graph.scale "fc/input" = -3 : tensor<i32>
func.func @constants() {
  %0 = graph.weight "fc.weight" : tensor<8x4xf32>
  %1 = graph.literal dense<[1, 2]> : tensor<2xi32> -> tensor<2xi32>
  %2 = graph.iota : tensor<5xi64>
  %3 = graph.scale "fc/input" = -3 : tensor<i32>
  return
}

// CHECK-LABEL: @views
func.func @views(%tokens: tensor<729x1152xf16>, %image: tensor<27x27xf32>, %row: tensor<56xf32>) {
  // CHECK-NEXT: <[16, 729, 72] -> [d1, 72 * d0 + d2]>
  %heads = graph.view %tokens <[16, 729, 72] -> [d1, 72 * d0 + d2]> : tensor<729x1152xf16> -> tensor<16x729x72xf16>
  // CHECK-NEXT: <[(27, 27)] -> [d0, d1]>
  %flat = graph.view %image <[(27, 27)] -> [d0, d1]> : tensor<27x27xf32> -> tensor<729xf32>
  // CHECK-NEXT: <[56] -> [0 - d0 + 55]>
  %reversed = graph.view %row <[56] -> [55 - d0]> : tensor<56xf32> -> tensor<56xf32>
  // The fill is the bits of 1.0.
  // CHECK-NEXT: <[56, 3] -> [d0 + d1 - 1] where [d0 + d1 - 1 in 56]> {fill = 1065353216 : i64}
  %halo = graph.view %row <[56, 3] -> [d0 + d1 - 1] where [d0 + d1 - 1 in 56]> {fill = 0x3f800000} : tensor<56xf32> -> tensor<56x3xf32>
  // CHECK-NEXT: graph.concat %arg2, %arg2 along 0
  %twice = graph.concat %row, %row along 0 : (tensor<56xf32>, tensor<56xf32>) -> tensor<112xf32>
  return
}

// CHECK-LABEL: @programs
func.func @programs(%x: tensor<4x8xf32>, %row: tensor<8xf32>, %indices: tensor<4xi32>) {
  // CHECK-NEXT: graph.map <"a = in0:f32; b = mul(a, 0.5:f32); yield b">(%arg0)
  %0 = graph.map <"x = in0:f32; half = mul(x, 0.5:f32); yield half">(%x) : (tensor<4x8xf32>) -> tensor<4x8xf32>
  // CHECK-NEXT: graph.fold <"a = in0:f32; b = in1:f32; c = sub(a, b); yield c">(%arg0, %arg1)
  %1 = graph.fold <"a = in0:f32; b = in1:f32; c = sub(a, b); yield c">(%x, %row) : (tensor<4x8xf32>, tensor<8xf32>) -> tensor<8xf32>
  // CHECK-NEXT: graph.scan <"a = in0:f32; b = in1:f32; c = add(a, b); yield c">(%arg0, %arg1)
  %2 = graph.scan <"a = in0:f32; b = in1:f32; c = add(a, b); yield c">(%x, %row) : (tensor<4x8xf32>, tensor<8xf32>) -> tensor<4x8xf32>
  // CHECK-NEXT: graph.scatter <"a = in0:f32; yield a">(%arg0, %arg2, %arg0)
  %3 = graph.scatter <"a = in0:f32; yield a">(%x, %indices, %x) : (tensor<4x8xf32>, tensor<4xi32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// CHECK-LABEL: @kernels
func.func @kernels(%x: tensor<4x8xf16>, %row: tensor<8xf16>, %q: tensor<2x4x8xf16>, %indices: tensor<3xi32>, %scale: tensor<i32>) {
  // CHECK-NEXT: graph.contract(%arg0, %arg0) : {{.*}} -> tensor<4x4xf32>
  %0 = graph.contract(%x, %x) : (tensor<4x8xf16>, tensor<4x8xf16>) -> tensor<4x4xf32>
  // CHECK-NEXT: graph.gather(%arg0, %arg3)
  %1 = graph.gather(%x, %indices) : (tensor<4x8xf16>, tensor<3xi32>) -> tensor<3x8xf16>
  // CHECK-NEXT: graph.gelu(%arg0)
  %2 = graph.gelu(%x) : (tensor<4x8xf16>) -> tensor<4x8xf16>
  // CHECK-NEXT: graph.quantize(%arg0, %arg4) : {{.*}} -> tensor<4x8xf8E4M3FNUZ>
  %3 = graph.quantize(%x, %scale) : (tensor<4x8xf16>, tensor<i32>) -> tensor<4x8xf8E4M3FNUZ>
  // CHECK-NEXT: graph.reduce "max"(%arg0)
  %4 = graph.reduce "max"(%x) : (tensor<4x8xf16>) -> tensor<8xf16>
  // CHECK-NEXT: graph.exact_contract(%arg0, %arg0)
  %exact = graph.exact_contract(%x, %x) : (tensor<4x8xf16>, tensor<4x8xf16>) -> tensor<4x4xf32>
  // CHECK-NEXT: graph.segments "min"(%arg3,
  %least = graph.segments "min"(%indices, %1) : (tensor<3xi32>, tensor<3x8xf16>) -> tensor<9x8xf16>
  // CHECK-NEXT: graph.norm "rms"(%arg0, %arg1) {factor = 2.500000e-01 : f64}
  %5 = graph.norm "rms"(%x, %row) {factor = 0.25} : (tensor<4x8xf16>, tensor<8xf16>) -> tensor<4x8xf16>
  // CHECK-NEXT: graph.softmax(%arg0) {guarded}
  %6 = graph.softmax(%x) {guarded} : (tensor<4x8xf16>) -> tensor<4x8xf16>
  // CHECK-NEXT: graph.attention(%arg2, %arg2, %arg2) {diagonal = 0 : i64, factor = 5.000000e-01 : f64}
  %7 = graph.attention(%q, %q, %q) {diagonal = 0, factor = 0.5} : (tensor<2x4x8xf16>, tensor<2x4x8xf16>, tensor<2x4x8xf16>) -> tensor<2x4x8xf16>
  return
}

// CHECK-LABEL: graph.expression @layer
// CHECK-NEXT:    %[[W:.*]] = graph.weight "w"
// CHECK-NEXT:    graph.yield %[[W]]
graph.expression @layer {
  %w = graph.weight "w" : tensor<8xf32>
  graph.yield %w : tensor<8xf32>
}

// CHECK-LABEL: @repeat
// CHECK-NEXT: graph.repeat 2(%arg0) : (tensor<8xf32>) -> tensor<8xf32> {
// CHECK:        graph.constant [@layer, @layer] : tensor<8xf32>
func.func @repeat(%x: tensor<8xf32>) {
  %0 = graph.repeat 2(%x) : (tensor<8xf32>) -> tensor<8xf32> {
  ^body(%carried: tensor<8xf32>):
    %w = graph.constant [@layer, @layer] : tensor<8xf32>
    graph.yield %w : tensor<8xf32>
  }
  return
}
