// A saved plan gives the same package, byte for byte.
// RUN: tilec %s --no-weights --tiles 7 -o %t.searched.pkg --save-plan %t.json
// RUN: tilec %s --no-weights --tiles 7 -o %t.planned.pkg --plan %t.json
// RUN: cmp %t.searched.pkg %t.planned.pkg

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
