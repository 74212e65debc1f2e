// 1,024 × 1,024 × 4 bytes are more than three tiles hold, so the plan must stream. Both tools find it.
// RUN: tile-opt %s --to-graph=tiles=3 --to-mid --to-tile --to-exchange -o %t.opt.mlir
// RUN: tilec %s --no-weights --tiles 3 --emit exchange | tile-opt | diff %t.opt.mlir -
// RUN: FileCheck %s < %t.opt.mlir
// CHECK: exchange.host "stream"

// RUN: tile-opt %s --to-graph=tiles=3 --to-mid=no-stream 2>&1 | FileCheck %s --check-prefix=MISS
// MISS: warning: no plan fits
// MISS: mid.compute

// RUN: tilec %s --no-weights -o %t.pkg --mlir-print-ir-after-all --mlir-timing 2>&1 | FileCheck %s --check-prefix=WATCH
// WATCH: IR Dump After LinalgToGraph
// WATCH: IR Dump After MidToTile
// WATCH: IR Dump After GraphToMid
// WATCH: Execution time report
// WATCH: RaiseIdioms

// RUN: not tilec %s --no-weights -o %t.pkg --mlir-nonsense 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: {{.*}}--mlir-nonsense

// Every pass takes the three options that all had in release 0.1.
// RUN: tile-opt %s --linalg-to-graph='tiles=3 precision=f16' --fuse-maps='tiles=3 precision=f16 shape=x=4'

!x = tensor<8x1024xf32>
!w = tensor<1024x1024xf32>
ml_program.global private @fc.weight(#ml_program.extern<!w>) : !w
func.func @main(%x: !x) -> !x {
  %w = ml_program.global_load_const @fc.weight : !w
  %zero = arith.constant dense<0.0> : !x
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%zero : !x) -> !x
  return %y : !x
}
