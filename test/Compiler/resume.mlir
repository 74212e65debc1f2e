// Each level holds all that the next needs: resuming from its text gives the same schedule.
// RUN: rm -rf %t && mkdir %t
// RUN: tilec %s --no-weights --tiles 7 -o %t/direct.pkg
// RUN: tile-inspect %t/direct.pkg --schedule > %t/direct.jsonl
// RUN: FileCheck %s < %t/direct.jsonl
// DEFINE: %{level} =
// DEFINE: %{resume} = tilec %s --no-weights --tiles 7 --emit %{level} -o %t/%{level}.mlir \
// DEFINE:   && tilec %t/%{level}.mlir --no-weights -o %t/%{level}.pkg \
// DEFINE:   && tile-inspect %t/%{level}.pkg --schedule | diff %t/direct.jsonl -
// REDEFINE: %{level} = graph
// RUN: %{resume}
// REDEFINE: %{level} = mid
// RUN: %{resume}
// REDEFINE: %{level} = tile
// RUN: %{resume}
// REDEFINE: %{level} = exchange
// RUN: %{resume}

// tile-opt's four stages go the same way.
// RUN: tile-opt %s --to-graph=tiles=7 --to-mid --to-tile --to-exchange | FileCheck %s --check-prefix=STAGES

// CHECK: "kernel":"gemm"
// STAGES: exchange.buffers
// STAGES-NEXT: address =
// STAGES: kernel = "gemm"

!t = tensor<50x50xf32>
ml_program.global private @fc.weight(#ml_program.extern<!t>) : !t
func.func @main(%x: !t) -> !t {
  %w = ml_program.global_load_const @fc.weight : !t
  %zero = arith.constant dense<0.0> : !t
  %0 = linalg.matmul ins(%x, %w : !t, !t) outs(%zero : !t) -> !t
  %1 = math.tanh %0 : !t
  %2 = linalg.matmul ins(%1, %1 : !t, !t) outs(%zero : !t) -> !t
  return %2 : !t
}
