!x = tensor<5x48xf32>
!w = tensor<48x48xf32>
ml_program.global private @layer.0.weight(#ml_program.extern<!w>) : !w
func.func @main(%x: !x) -> !x {
  %w = ml_program.global_load_const @layer.0.weight : !w
  %first = arith.constant 0 : index
  %end = arith.constant 2 : index
  %step = arith.constant 1 : index
  %last = scf.for %i = %first to %end step %step iter_args(%h = %x) -> !x {
    %zero = arith.constant dense<0.0> : !x
    %y = linalg.matmul ins(%h, %w : !x, !w) outs(%zero : !x) -> !x
    %z = math.tanh %y : !x
    scf.yield %z : !x
  }
  return %last : !x
}
