// RUN: tile-opt %s --spread-scatters | FileCheck %s

!target = tensor<10x8xf32>
!indices = tensor<500xi32>
!updates = tensor<500x8xf32>
#add = #graph.program<"a = in0:f32; b = in1:f32; c = add(a, b); yield c">

// CHECK-LABEL: @sum
// CHECK-NEXT: %[[SUMS:.*]] = graph.segments "sum"(%arg1, %arg2)
// CHECK-NEXT: graph.map {{.*}}add(a, b){{.*}}(%[[SUMS]], %arg0)
func.func @sum(%x: !target, %i: !indices, %u: !updates) -> !target {
  %0 = graph.scatter #add(%x, %i, %u) : (!target, !indices, !updates) -> !target
  return %0 : !target
}

// CHECK-LABEL: @overwrite
// CHECK: graph.segments "max"(%arg1, {{.*}} -> tensor<10x1xi32>
// CHECK: %[[LAST:.*]] = graph.gather(%arg2,
// CHECK: graph.map {{.*}}select{{.*}}%[[LAST]], %arg0)
func.func @overwrite(%x: !target, %i: !indices, %u: !updates) -> !target {
  %0 = graph.scatter <"a = in0:f32; yield a">(%x, %i, %u) : (!target, !indices, !updates) -> !target
  return %0 : !target
}

// The update less the old value depends on the order.
// CHECK-LABEL: @in_order
// CHECK-NEXT: graph.scatter
func.func @in_order(%x: !target, %i: !indices, %u: !updates) -> !target {
  %0 = graph.scatter <"a = in0:f32; b = in1:f32; c = sub(a, b); yield c">(%x, %i, %u) : (!target, !indices, !updates) -> !target
  return %0 : !target
}

// CHECK-LABEL: @one_row_of_a_cache
// CHECK-NEXT: graph.scatter
func.func @one_row_of_a_cache(%x: !target, %i: tensor<1xi32>, %u: tensor<1x8xf32>) -> !target {
  %0 = graph.scatter #add(%x, %i, %u) : (!target, tensor<1xi32>, tensor<1x8xf32>) -> !target
  return %0 : !target
}

// 320 MB is more than an eighth of the machine.
// CHECK-LABEL: @large_target
// CHECK-NEXT: graph.scatter
func.func @large_target(%x: tensor<10000000x8xf32>, %i: !indices, %u: !updates) -> tensor<10000000x8xf32> {
  %0 = graph.scatter #add(%x, %i, %u) : (tensor<10000000x8xf32>, !indices, !updates) -> tensor<10000000x8xf32>
  return %0 : tensor<10000000x8xf32>
}
