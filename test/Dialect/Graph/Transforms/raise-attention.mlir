// RUN: tile-opt %s --raise-idioms | FileCheck %s

// 2 heads, 4 queries, 4 keys, and a depth of 8.
!heads = tensor<2x4x8xf32>
!scores = tensor<2x4x4xf32>
!positions = tensor<2x4x4xi64>
!rows = tensor<8x4xf32>

// 0.5 on the queries, and the scores over 4: 0.125.
// CHECK-LABEL: @scaled
// CHECK-NEXT: %[[Y:.*]] = graph.attention(%arg0, %arg1, %arg2) {factor = 1.250000e-01 : f64}
// CHECK-NEXT: return %[[Y]]
func.func @scaled(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %half = graph.map <"a = in0:f32; b = mul(a, 0.5:f32); yield b">(%q) : (!heads) -> !heads
  %product = graph.contract(%half, %k) : (!heads, !heads) -> !scores
  %scores = graph.map <"s = in0:f32; t = div(s, 4:f32); yield t">(%product) : (!scores) -> !scores
  %rows = graph.view %scores <[(2, 4), 4] -> [d0, d1, d2]> : !scores -> !rows
  %softmax = graph.softmax(%rows) : (!rows) -> !rows
  %weights = graph.view %softmax <[2, 4, 4] -> [4 * d0 + d1, d2]> : !rows -> !scores
  %values = graph.view %v <[2, 8, 4] -> [d0, d2, d1]> : !heads -> tensor<2x8x4xf32>
  %y = graph.contract(%weights, %values) : (!scores, tensor<2x8x4xf32>) -> !heads
  return %y : !heads
}

// (s + bias) × 2 is 2 s + 2 bias.
// CHECK-LABEL: @scaled_after_a_bias
// CHECK-NEXT: %[[BIAS:.*]] = graph.map <"a = in0:f32; b = mul(a, 2:f32); yield b">(%arg3)
// CHECK-NEXT: graph.attention(%arg0, %arg1, %arg2, %[[BIAS]]) {factor = 2.000000e+00 : f64}
func.func @scaled_after_a_bias(%q: !heads, %k: !heads, %v: !heads, %bias: !scores) -> !heads {
  %product = graph.contract(%q, %k) : (!heads, !heads) -> !scores
  %scores = graph.map <"s = in0:f32; b = in1:f32; t = add(s, b); u = mul(t, 2:f32); yield u">(%product, %bias) : (!scores, !scores) -> !scores
  %rows = graph.view %scores <[(2, 4), 4] -> [d0, d1, d2]> : !scores -> !rows
  %softmax = graph.softmax(%rows) : (!rows) -> !rows
  %weights = graph.view %softmax <[2, 4, 4] -> [4 * d0 + d1, d2]> : !rows -> !scores
  %values = graph.view %v <[2, 8, 4] -> [d0, d2, d1]> : !heads -> tensor<2x8x4xf32>
  %y = graph.contract(%weights, %values) : (!scores, tensor<2x8x4xf32>) -> !heads
  return %y : !heads
}

// key ≤ query + 0, and no mask is left.
// CHECK-LABEL: @causal
// CHECK-NEXT: graph.attention(%arg0, %arg1, %arg2) {diagonal = 0 : i64,
func.func @causal(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %product = graph.contract(%q, %k) : (!heads, !heads) -> !scores
  %iota = graph.iota : tensor<4xi64>
  %query = graph.view %iota <[2, 4, 4] -> [d1]> : tensor<4xi64> -> !positions
  %key = graph.view %iota <[2, 4, 4] -> [d2]> : tensor<4xi64> -> !positions
  %scores = graph.map <"s = in0:f32; q = in1:i64; k = in2:i64; seen = le(k, q); t = select(seen, s, -inf:f32); yield t">
      (%product, %query, %key) : (!scores, !positions, !positions) -> !scores
  %rows = graph.view %scores <[(2, 4), 4] -> [d0, d1, d2]> : !scores -> !rows
  %softmax = graph.softmax(%rows) : (!rows) -> !rows
  %weights = graph.view %softmax <[2, 4, 4] -> [4 * d0 + d1, d2]> : !rows -> !scores
  %values = graph.view %v <[2, 8, 4] -> [d0, d2, d1]> : !heads -> tensor<2x8x4xf32>
  %y = graph.contract(%weights, %values) : (!scores, tensor<2x8x4xf32>) -> !heads
  return %y : !heads
}

// key < query is key ≤ query - 1.
// CHECK-LABEL: @strictly_causal
// CHECK-NEXT: graph.attention(%arg0, %arg1, %arg2) {diagonal = -1 : i64,
func.func @strictly_causal(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %product = graph.contract(%q, %k) : (!heads, !heads) -> !scores
  %iota = graph.iota : tensor<4xi64>
  %query = graph.view %iota <[2, 4, 4] -> [d1]> : tensor<4xi64> -> !positions
  %key = graph.view %iota <[2, 4, 4] -> [d2]> : tensor<4xi64> -> !positions
  %scores = graph.map <"s = in0:f32; q = in1:i64; k = in2:i64; seen = lt(k, q); t = select(seen, s, -inf:f32); yield t">
      (%product, %query, %key) : (!scores, !positions, !positions) -> !scores
  %rows = graph.view %scores <[(2, 4), 4] -> [d0, d1, d2]> : !scores -> !rows
  %softmax = graph.softmax(%rows) : (!rows) -> !rows
  %weights = graph.view %softmax <[2, 4, 4] -> [4 * d0 + d1, d2]> : !rows -> !scores
  %values = graph.view %v <[2, 8, 4] -> [d0, d2, d1]> : !heads -> tensor<2x8x4xf32>
  %y = graph.contract(%weights, %values) : (!scores, tensor<2x8x4xf32>) -> !heads
  return %y : !heads
}

// The kernel hides only later keys, so this mask stays an operand.
// CHECK-LABEL: @sees_only_the_future
// CHECK: %[[MASK:.*]] = graph.map {{.*}}select({{.}}, 0:f32, -inf:f32)
// CHECK-NEXT: %[[EACH_HEAD:.*]] = graph.view %[[MASK]]
// CHECK-NEXT: graph.attention(%arg0, %arg1, %arg2, %[[EACH_HEAD]]) {factor =
func.func @sees_only_the_future(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %product = graph.contract(%q, %k) : (!heads, !heads) -> !scores
  %iota = graph.iota : tensor<4xi64>
  %query = graph.view %iota <[2, 4, 4] -> [d1]> : tensor<4xi64> -> !positions
  %key = graph.view %iota <[2, 4, 4] -> [d2]> : tensor<4xi64> -> !positions
  %scores = graph.map <"s = in0:f32; q = in1:i64; k = in2:i64; seen = ge(k, q); t = select(seen, s, -inf:f32); yield t">
      (%product, %query, %key) : (!scores, !positions, !positions) -> !scores
  %rows = graph.view %scores <[(2, 4), 4] -> [d0, d1, d2]> : !scores -> !rows
  %softmax = graph.softmax(%rows) : (!rows) -> !rows
  %weights = graph.view %softmax <[2, 4, 4] -> [4 * d0 + d1, d2]> : !rows -> !scores
  %values = graph.view %v <[2, 8, 4] -> [d0, d2, d1]> : !heads -> tensor<2x8x4xf32>
  %y = graph.contract(%weights, %values) : (!scores, tensor<2x8x4xf32>) -> !heads
  return %y : !heads
}

// A score of -10 still has a weight.
// CHECK-LABEL: @replaced_by_a_small_number
// CHECK-NOT: graph.attention
// CHECK: select({{.}}, {{.}}, -10:f32)
// CHECK-NOT: graph.attention
func.func @replaced_by_a_small_number(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %product = graph.contract(%q, %k) : (!heads, !heads) -> !scores
  %iota = graph.iota : tensor<4xi64>
  %query = graph.view %iota <[2, 4, 4] -> [d1]> : tensor<4xi64> -> !positions
  %key = graph.view %iota <[2, 4, 4] -> [d2]> : tensor<4xi64> -> !positions
  %scores = graph.map <"s = in0:f32; q = in1:i64; k = in2:i64; seen = le(k, q); t = select(seen, s, -10:f32); yield t">
      (%product, %query, %key) : (!scores, !positions, !positions) -> !scores
  %rows = graph.view %scores <[(2, 4), 4] -> [d0, d1, d2]> : !scores -> !rows
  %softmax = graph.softmax(%rows) : (!rows) -> !rows
  %weights = graph.view %softmax <[2, 4, 4] -> [4 * d0 + d1, d2]> : !rows -> !scores
  %values = graph.view %v <[2, 8, 4] -> [d0, d2, d1]> : !heads -> tensor<2x8x4xf32>
  %y = graph.contract(%weights, %values) : (!scores, tensor<2x8x4xf32>) -> !heads
  return %y : !heads
}

// CHECK-LABEL: @capped_scores
// CHECK-NOT: graph.attention
// CHECK: tanh(
// CHECK-NOT: graph.attention
func.func @capped_scores(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %product = graph.contract(%q, %k) : (!heads, !heads) -> !scores
  %scores = graph.map <"s = in0:f32; t = tanh(s); yield t">(%product) : (!scores) -> !scores
  %rows = graph.view %scores <[(2, 4), 4] -> [d0, d1, d2]> : !scores -> !rows
  %softmax = graph.softmax(%rows) : (!rows) -> !rows
  %weights = graph.view %softmax <[2, 4, 4] -> [4 * d0 + d1, d2]> : !rows -> !scores
  %values = graph.view %v <[2, 8, 4] -> [d0, d2, d1]> : !heads -> tensor<2x8x4xf32>
  %y = graph.contract(%weights, %values) : (!scores, tensor<2x8x4xf32>) -> !heads
  return %y : !heads
}

// CHECK-LABEL: @softmax_over_queries
// CHECK-NOT: graph.attention
// CHECK: graph.softmax
// CHECK-NOT: graph.attention
func.func @softmax_over_queries(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %product = graph.contract(%q, %k) : (!heads, !heads) -> !scores
  %scores = graph.map <"s = in0:f32; t = mul(s, 0.5:f32); yield t">(%product) : (!scores) -> !scores
  %rows = graph.view %scores <[(2, 4), 4] -> [d0, d2, d1]> : !scores -> !rows
  %softmax = graph.softmax(%rows) : (!rows) -> !rows
  %weights = graph.view %softmax <[2, 4, 4] -> [4 * d0 + d2, d1]> : !rows -> !scores
  %values = graph.view %v <[2, 8, 4] -> [d0, d2, d1]> : !heads -> tensor<2x8x4xf32>
  %y = graph.contract(%weights, %values) : (!scores, tensor<2x8x4xf32>) -> !heads
  return %y : !heads
}
