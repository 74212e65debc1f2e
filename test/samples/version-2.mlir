// The source of version-2.pkg: tilec version-2.mlir --tiles 4 --entry add --entry read
!t = tensor<32x32xf32>
ml_program.global private mutable @sum(dense<1.0> : !t) : !t

// Three times over, adds its own transpose to the input. The result is added to the state.
func.func @add(%x: !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%v = %x) -> !t {
    %empty = tensor.empty() : !t
    %turned = linalg.transpose ins(%v : !t) outs(%empty : !t) permutation = [1, 0]
    %next = arith.addf %v, %turned : !t
    scf.yield %next : !t
  }
  %old = ml_program.global_load @sum : !t
  %new = arith.addf %old, %y : !t
  ml_program.global_store @sum = %new : !t
  return
}

func.func @read() -> !t {
  %sum = ml_program.global_load @sum : !t
  return %sum : !t
}
