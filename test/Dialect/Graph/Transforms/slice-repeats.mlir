// RUN: tile-opt %s --split-input-file --linalg-to-graph --slice-repeats --orient-storage | FileCheck %s

// Step i reads row 3 - i and writes row i, so the input is reversed and the output is the stack.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[BACKWARDS:.*]] = graph.view %arg0 <[4, 1, 8] -> [0 - d0 + 3, d1]>
// CHECK-NEXT: %[[ROWS:.*]] = graph.repeat 4() : () -> tensor<4x1x8xf32>
// CHECK-NEXT:   %[[X:.*]] = graph.slice %[[BACKWARDS]]
// CHECK-NEXT:   %[[Y:.*]] = graph.map {{.*}}(%[[X]])
// CHECK-NEXT:   graph.yield %[[Y]]
// CHECK:      %[[ALL:.*]] = graph.view %[[ROWS]]
// CHECK-NEXT: return %[[ALL]]
!all = tensor<4x8xf32>
func.func @main(%xs: !all) -> !all {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %none = tensor.empty() : !all
  %ys = scf.for %i = %c0 to %c4 step %c1 iter_args(%so_far = %none) -> !all {
    %back = arith.subi %c3, %i : index
    %x = tensor.extract_slice %xs[%back, 0] [1, 8] [1, 1] : !all to tensor<8xf32>
    %y = math.exp %x : tensor<8xf32>
    %more = tensor.insert_slice %y into %so_far[%i, 0] [1, 8] [1, 1] : tensor<8xf32> into !all
    scf.yield %more : !all
  }
  return %ys : !all
}

// -----

// Each step reads what the one before wrote, so the tensor stays carried.
// CHECK-LABEL: func.func @main
// CHECK: graph.repeat 3(%arg0)
// CHECK:   graph.gather
// CHECK:   graph.scatter
// CHECK:   graph.yield
!all = tensor<4x8xf32>
func.func @main(%xs: !all) -> !all {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %ys = scf.for %i = %c0 to %c3 step %c1 iter_args(%so_far = %xs) -> !all {
    %next = arith.addi %i, %c1 : index
    %x = tensor.extract_slice %so_far[%i, 0] [1, 8] [1, 1] : !all to tensor<8xf32>
    %y = math.exp %x : tensor<8xf32>
    %more = tensor.insert_slice %y into %so_far[%next, 0] [1, 8] [1, 1] : tensor<8xf32> into !all
    scf.yield %more : !all
  }
  return %ys : !all
}
