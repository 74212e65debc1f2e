// RUN: tile-opt %s --assign-precision | FileCheck %s --check-prefixes=CHECK,WRITTEN
// RUN: tile-opt %s --assign-precision=precision=f16 | FileCheck %s --check-prefixes=CHECK,F16

!rows = tensor<4x8xf16>

// 0.7979 is sqrt(2 / π).
// CHECK-LABEL: @tanh_form
// CHECK-NEXT: %[[Y:.*]] = graph.gelu(%arg0)
// CHECK-NEXT: return %[[Y]]
func.func @tanh_form(%x: !rows) -> !rows {
  %y = graph.map <"x = in0:f16; cube = pow(x, 3:f16); a = mul(cube, 0.044715:f16); b = add(x, a); c = mul(b, 0.7979:f16); t = tanh(c); gate = add(t, 1:f16); half = mul(x, 0.5:f16); y = mul(half, gate); yield y">
      (%x) : (!rows) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @another_cubic
// CHECK-NOT: graph.gelu
// CHECK: tanh(
// CHECK-NOT: graph.gelu
func.func @another_cubic(%x: !rows) -> !rows {
  %y = graph.map <"x = in0:f16; cube = pow(x, 3:f16); a = mul(cube, 0.05:f16); b = add(x, a); c = mul(b, 0.7979:f16); t = tanh(c); gate = add(t, 1:f16); half = mul(x, 0.5:f16); y = mul(half, gate); yield y">
      (%x) : (!rows) -> !rows
  return %y : !rows
}

// It differs from the tanh form by up to 0.0005, which only --precision may give away.
// CHECK-LABEL: @erf_form
// WRITTEN-NEXT: graph.map {{.*}}erf(
// F16-NEXT: graph.gelu(%arg0)
func.func @erf_form(%x: !rows) -> !rows {
  %y = graph.map <"x = in0:f16; a = mul(x, 0.7071:f16); e = erf(a); gate = add(e, 1:f16); half = mul(x, 0.5:f16); y = mul(half, gate); yield y">
      (%x) : (!rows) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @gate_of_another_tensor
// CHECK-NOT: graph.gelu
// CHECK: erf(
// CHECK-NOT: graph.gelu
func.func @gate_of_another_tensor(%x: !rows, %other: !rows) -> !rows {
  %y = graph.map <"x = in0:f16; z = in1:f16; a = mul(z, 0.7071:f16); e = erf(a); gate = add(e, 1:f16); half = mul(x, 0.5:f16); y = mul(half, gate); yield y">
      (%x, %other) : (!rows, !rows) -> !rows
  return %y : !rows
}
