// RUN: tile-opt %s --orient-storage | FileCheck %s

// The scatter writes columns of the declared tensor, so the tiles hold that transposed.
// CHECK:      graph.expression @cache state {{.*}} view = {digits = {{\[\[}}8], [4]]
// CHECK:      func.func @main(%{{.*}}: tensor<1xi32>, %{{.*}}: tensor<1x4xf32>, %[[OLD:.*]]: tensor<8x4xf32> {tilec.state = @cache})
// CHECK-NEXT:   %[[NEW:.*]] = graph.scatter {{.*}}(%[[OLD]],
// CHECK-NEXT:   return %[[NEW]]
graph.expression @cache state {port = {name = "cache", shape = [4, 8]},
    view = {digits = [[4], [8]], source = [{steps = [1, 0]}, {steps = [0, 1]}]}} {
  %w = graph.weight "cache" : tensor<4x8xf32>
  graph.yield %w : tensor<4x8xf32>
}
func.func @main(%at: tensor<1xi32>, %row: tensor<1x4xf32>, %cache: tensor<4x8xf32> {tilec.state = @cache})
    -> (tensor<4x8xf32> {tilec.state = @cache}) {
  %rows = graph.view %cache <[8, 4] -> [d1, d0]> : tensor<4x8xf32> -> tensor<8x4xf32>
  %new = graph.scatter <"a = in0:f32; yield a">(%rows, %at, %row)
      : (tensor<8x4xf32>, tensor<1xi32>, tensor<1x4xf32>) -> tensor<8x4xf32>
  %back = graph.view %new <[4, 8] -> [d1, d0]> : tensor<8x4xf32> -> tensor<4x8xf32>
  return %back : tensor<4x8xf32>
}
