// RUN: tile-opt %s --spread-norms --split-input-file | FileCheck %s
// RUN: tile-opt %s --spread-norms=precision=f16 --split-input-file | FileCheck %s --check-prefix=F16

// The map before the norm gives the squares too.
// CHECK: %[[X:.*]]:2 = graph.map <"{{.*}}add{{.*}}mul{{.*}}">(%arg0)
// CHECK-SAME: -> (tensor<1x4096xf16>, tensor<1x4096xf32>)
// CHECK: graph.reduce {{.*}}tilec.name = "n/squares"
// CHECK: graph.map <"{{.*}}rsqrt{{.*}}tilec.name = "n/scale"
// CHECK: graph.map {{.*}}(%[[X]]#0, {{.*}}tilec.name = "n/apply"
// CHECK-NOT: graph.norm
func.func @long(%a: tensor<1x4096xf16>, %gain: tensor<4096xf16>) -> tensor<1x4096xf16> {
  %x = graph.map <"a = in0:f16; b = in1:f16; c = add(a, b); yield c">(%a, %a)
      : (tensor<1x4096xf16>, tensor<1x4096xf16>) -> tensor<1x4096xf16>
  %y = graph.norm "rms"(%x, %gain) {factor = 1.0e-5, tilec.name = "n"}
      : (tensor<1x4096xf16>, tensor<4096xf16>) -> tensor<1x4096xf16>
  return %y : tensor<1x4096xf16>
}

// -----

// The variance is taken about the mean, which needs a sum of its own.
// CHECK-LABEL: @centred
// CHECK-COUNT-2: graph.reduce
func.func @centred(%x: tensor<2x4096xf32>, %gain: tensor<4096xf32>) -> tensor<2x4096xf32> {
  %y = graph.norm "layer"(%x, %gain, %gain) {factor = 1.0e-5}
      : (tensor<2x4096xf32>, tensor<4096xf32>, tensor<4096xf32>) -> tensor<2x4096xf32>
  return %y : tensor<2x4096xf32>
}

// -----

// CHECK-LABEL: @many_rows
// CHECK-NEXT: graph.norm
func.func @many_rows(%x: tensor<1000x4096xf16>, %gain: tensor<4096xf16>) -> tensor<1000x4096xf16> {
  %y = graph.norm "rms"(%x, %gain) {factor = 1.0e-5}
      : (tensor<1000x4096xf16>, tensor<4096xf16>) -> tensor<1000x4096xf16>
  return %y : tensor<1000x4096xf16>
}

// -----

// Whole rows would take two turns of the tiles, and quarters take one.
// CHECK-LABEL: @narrowed
// CHECK: graph.norm "layer"
// F16-LABEL: @narrowed
// F16: graph.norm "moments"{{.*}}tilec.name = "n/moments"{{.*}}(tensor<4x1576x192xf16>)
// F16: graph.map <"{{.*}}rsqrt{{.*}}tilec.name = "n/scale"
// F16: graph.map <"{{.*}}sub{{.*}}mul{{.*}}mul{{.*}}add{{.*}}tilec.name = "n/apply"
func.func @narrowed(%x: tensor<1576x768xf16>, %gain: tensor<768xf16>) -> tensor<1576x768xf16> {
  %y = graph.norm "layer"(%x, %gain, %gain) {factor = 1.0e-5, tilec.name = "n"}
      : (tensor<1576x768xf16>, tensor<768xf16>, tensor<768xf16>) -> tensor<1576x768xf16>
  return %y : tensor<1576x768xf16>
}
