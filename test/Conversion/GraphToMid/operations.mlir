// RUN: tile-opt %s --split-input-file --graph-to-mid=tiles=4 | FileCheck %s

// Views vanish into the ops that move data, here the host's.
// CHECK-LABEL: func.func @main()
// CHECK-NEXT: %[[X:.*]] = mid.input 0 <[8, 6] -> [d1, d0]>
// CHECK-NEXT: %[[Y:.*]] = mid.compute {{.*}} on {blocks = [2, 6], {{.*}}(%[[X]])
// CHECK-NEXT: mid.output %[[Y]] to 0 <[8, 6] -> [d0, d1]>
func.func @main(%x: tensor<6x8xf32>) -> tensor<8x6xf32> {
  %0 = graph.view %x <[8, 6] -> [d1, d0]> : tensor<6x8xf32> -> tensor<8x6xf32>
  %1 = graph.softmax(%0) {tilec.pin = "{\"grid\": {\"rows\": 4}}"} : (tensor<8x6xf32>) -> tensor<8x6xf32>
  return %1 : tensor<8x6xf32>
}

// -----

// Two parts of the keys: each gives values, maxima and sums, which a merge puts together.
// CHECK-LABEL: func.func @main()
// CHECK: mid.compute {{.*}}kind = "attention"{{.*}} -> (tensor<2x1x8x16xf16, #{{.*}}>, tensor<2x1x8xf32, #{{.*}}>, tensor<2x1x8xf32,
// CHECK: mid.compute {finishes = true, {{.*}}kind = "merge"{{.*}} -> tensor<1x8x16xf16,
func.func @main(%q: tensor<1x8x16xf16>, %k: tensor<1x64x16xf16>, %v: tensor<1x64x16xf16>) -> tensor<1x8x16xf16> {
  %0 = graph.attention(%q, %k, %v) {factor = 0.25, tilec.pin = "{\"grid\": {\"keys\": 2}}"}
      : (tensor<1x8x16xf16>, tensor<1x64x16xf16>, tensor<1x64x16xf16>) -> tensor<1x8x16xf16>
  return %0 : tensor<1x8x16xf16>
}

// -----

// A concatenation is one move from several sources.
// CHECK-LABEL: func.func @main()
// CHECK: mid.redistribute "{{.*}}"(%{{.*}}, %{{.*}}) [#graph.index<[1, 8] -> [0, d0]>, #graph.index<[6, 8] -> [d0, d1]>] {{.*}} -> tensor<7x8xf32,
func.func @main(%token: tensor<1x8xf32>, %patches: tensor<6x8xf32>) -> tensor<7x8xf32> {
  %0 = graph.concat %token, %patches along 0 : (tensor<1x8xf32>, tensor<6x8xf32>) -> tensor<7x8xf32>
  return %0 : tensor<7x8xf32>
}

// -----

// The body is planned once, and what it carries leaves as it came.
// CHECK-LABEL: func.func @main()
// CHECK: mid.repeat 12(%{{.*}}) : ([[TYPE:tensor<8x6xf32, #[a-z0-9]*>]]) -> [[TYPE]] {
// CHECK:   mid.compute
// CHECK-NOT: mid.compute
// CHECK:   mid.yield %{{.*}} : [[TYPE]]
func.func @main(%x: tensor<8x6xf32>) -> tensor<8x6xf32> {
  %0 = graph.repeat 12(%x) : (tensor<8x6xf32>) -> tensor<8x6xf32> {
  ^body(%carried: tensor<8x6xf32>):
    %next = graph.softmax(%carried) : (tensor<8x6xf32>) -> tensor<8x6xf32>
    graph.yield %next : tensor<8x6xf32>
  }
  return %0 : tensor<8x6xf32>
}
