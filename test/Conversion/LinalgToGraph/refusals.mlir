// RUN: rm -rf %t && split-file %s %t
// RUN: not tilec %t/several.mlir --emit graph 2>&1 | FileCheck %s --check-prefix=SEVERAL
// RUN: not tilec %t/named.mlir --emit graph 2>&1 | FileCheck %s --check-prefix=NAMED
// RUN: not tilec %t/elided.mlir --emit graph 2>&1 | FileCheck %s --check-prefix=ELIDED
// RUN: not tilec %t/bound.mlir --emit graph 2>&1 | FileCheck %s --check-prefix=BOUND
// RUN: not tilec %t/branches.mlir --emit graph 2>&1 | FileCheck %s --check-prefix=BRANCHES
// RUN: not tilec %t/recursion.mlir --emit graph 2>&1 | FileCheck %s --check-prefix=RECURSION
// RUN: not tilec %t/assertion.mlir --emit graph 2>&1 | FileCheck %s --check-prefix=ASSERTION
// RUN: not tilec %t/type.mlir --emit graph 2>&1 | FileCheck %s --check-prefix=TYPE
// RUN: not tilec %t/bits.mlir --emit graph 2>&1 | FileCheck %s --check-prefix=BITS
// RUN: not tilec %t/unranked.mlir --emit graph 2>&1 | FileCheck %s --check-prefix=UNRANKED
// RUN: not tilec %t/entry.mlir --emit graph 2>&1 | FileCheck %s --check-prefix=ENTRY

//--- several.mlir
// All causes are listed at once, each at its own line.
func.func private @outside(tensor<4xf32>) -> tensor<4xf32>
// Neither of these can be looked into.
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  // SEVERAL: several.mlir:6:8: error: 'func.call' cannot be compiled: the function 'outside' has no body
  %0 = call @outside(%x) : (tensor<4xf32>) -> tensor<4xf32>
  // SEVERAL: several.mlir:8:8: error: 'vendor.noise' cannot be compiled
  %1 = "vendor.noise"() : () -> tensor<4xf32>
  %2 = arith.addf %0, %1 : tensor<4xf32>
  return %2 : tensor<4xf32>
}

//--- named.mlir
// An importer gives each op its ONNX node or its module, and a line only if it knows one.
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  // NAMED: named.mlir: error: in '/head/Fft', 'vendor.fft' cannot be compiled
  %0 = "vendor.fft"(%x) : (tensor<4xf32>) -> tensor<4xf32> loc("/head/Fft")
  // NAMED: net.py:3:0: error: in 'head.mix', 'vendor.shuffle' cannot be compiled
  %1 = "vendor.shuffle"(%0) : (tensor<4xf32>) -> tensor<4xf32> loc("head.mix"("net.py":3:0))
  return %1 : tensor<4xf32>
}

//--- elided.mlir
func.func @main() -> tensor<4xf32> {
  // ELIDED: error: {{.*}}the weights were left out of this file{{.*}}--no-weights
  %w = arith.constant dense_resource<__elided__> : tensor<4xf32>
  return %w : tensor<4xf32>
}

//--- bound.mlir
func.func @main(%x: f32, %end: index) -> f32 {
  %one = arith.constant 1 : index
  // BOUND: error: 'scf.for' cannot be compiled: a size or a bound depends on data
  %y = scf.for %i = %one to %end step %one iter_args(%carried = %x) -> f32 {
    %next = math.exp %carried : f32
    scf.yield %next : f32
  }
  return %y : f32
}

//--- branches.mlir
// BRANCHES: error: the function has branches
func.func @main(%x: f32) -> f32 {
  cf.br ^next
^next:
  return %x : f32
}

//--- recursion.mlir
// RECURSION: error: calls nest more than {{[0-9]+}} deep, or recurse
func.func @main(%x: f32) -> f32 {
  %y = call @main(%x) : (f32) -> f32
  return %y : f32
}

//--- assertion.mlir
func.func @main(%x: f32) -> f32 {
  %false = arith.constant false
  // ASSERTION: error: 'cf.assert' cannot be compiled: it always fails: heads must divide the width
  cf.assert %false, "heads must divide the width"
  return %x : f32
}

//--- type.mlir
// TYPE: error: the machine has no type i4
func.func @main(%x: tensor<4xi4>) -> tensor<4xi4> {
  return %x : tensor<4xi4>
}

//--- bits.mlir
func.func @main(%x: f64) -> i64 {
  // BITS: error: 'arith.bitcast' cannot be compiled: it needs the bits of an f64
  %y = arith.bitcast %x : f64 to i64
  return %y : i64
}

//--- unranked.mlir
// UNRANKED: error: 'input_0' must be a scalar or a ranked tensor
func.func @main(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}

//--- entry.mlir
// ENTRY: error: there is no function 'main'
// ENTRY-NEXT: note: choose one with --entry: encode, decode
func.func @encode(%x: f32) -> f32 {
  return %x : f32
}
func.func @decode(%x: f32) -> f32 {
  return %x : f32
}
