// RUN: tile-opt %s --assign-precision=precision=f16 --split-constants | FileCheck %s

!t = tensor<8x8xf32>
#add = #graph.program<"a = in0:f32; b = in1:f32; c = add(a, b); yield c">

graph.expression @w0 {
  %w = graph.weight "w0" : !t
  graph.yield %w : !t
}
graph.expression @w1 {
  %w = graph.weight "w1" : !t
  graph.yield %w : !t
}

// Each layer's weights are narrowed while compiling.
// CHECK-LABEL: func.func @layers
// CHECK:      graph.repeat 2(%arg0) : (tensor<8x8xf16>)
// CHECK:        %[[W:.*]] = graph.constant [@{{.*}}, @{{.*}}] : tensor<8x8xf16>
// CHECK-NEXT:   graph.contract(%{{.*}}, %[[W]])
func.func @layers(%x: !t) -> !t {
  %y = graph.repeat 2(%x) : (!t) -> !t {
  ^body(%h: !t):
    %w = graph.constant [@w0, @w1] : !t
    %next = graph.contract(%h, %w) : (!t, !t) -> !t
    graph.yield %next : !t
  }
  return %y : !t
}

// In f16, a sum of ones would stop growing at 2,048.
// CHECK-LABEL: func.func @long_sum
// CHECK: graph.repeat 5000(%arg0) : (tensor<8x8xf32>)
func.func @long_sum(%first: !t, %term: !t) -> !t {
  %y = graph.repeat 5000(%first) : (!t) -> !t {
  ^body(%sum: !t):
    %next = graph.map #add(%sum, %term) : (!t, !t) -> !t
    graph.yield %next : !t
  }
  return %y : !t
}

// CHECK-LABEL: func.func @angles
// CHECK:      graph.map <"a = in0:i64; b = convert{{.*}} -> tensor<8x2xf32>
// CHECK:      graph.contract{{.*}} -> tensor<8x8xf32>
// CHECK-NEXT: cos({{.*}} -> tensor<8x8xf16>
func.func @angles(%positions: tensor<8x2xi64>) -> !t {
  %real = graph.map <"a = in0:i64; b = convert(a):f32; yield b">(%positions) : (tensor<8x2xi64>) -> tensor<8x2xf32>
  %rates = graph.weight "rates" : tensor<8x2xf32>
  %angles = graph.contract(%real, %rates) : (tensor<8x2xf32>, tensor<8x2xf32>) -> !t
  %y = graph.map <"a = in0:f32; b = cos(a); yield b">(%angles) : (!t) -> !t
  return %y : !t
}
