!x = tensor<5x48xf32>
!w = tensor<48x48xf32>
ml_program.global private @layer.0.weight(#ml_program.extern<!w>) : !w
ml_program.global private @layer.1.weight(#ml_program.extern<!w>) : !w
ml_program.global private @layer.2.weight(#ml_program.extern<!w>) : !w
func.func private @layer(%x: !x, %w: !w) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%zero : !x) -> !x
  %z = math.tanh %y : !x
  return %z : !x
}
func.func @main(%x0: !x) -> !x {
  %w0 = ml_program.global_load_const @layer.0.weight : !w
  %w1 = ml_program.global_load_const @layer.1.weight : !w
  %w2 = ml_program.global_load_const @layer.2.weight : !w
  %x1 = call @layer(%x0, %w0) : (!x, !w) -> !x
  %x2 = call @layer(%x1, %w1) : (!x, !w) -> !x
  %x3 = call @layer(%x2, %w2) : (!x, !w) -> !x
  return %x3 : !x
}
