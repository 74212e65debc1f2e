// RUN: tile-opt %s --stack-state | FileCheck %s

!t = tensor<4xf32>
#view = {digits = [[4]], source = [{steps = [1]}]}

// The repeat's rows update b, then a.
// CHECK: graph.expression @a state {follows = "b",
// CHECK: graph.expression @b state {port =
graph.expression @a state {port = {name = "a", shape = [4]}, view = #view} {
  %w = graph.weight "a" : !t
  graph.yield %w : !t
}
graph.expression @b state {port = {name = "b", shape = [4]}, view = #view} {
  %w = graph.weight "b" : !t
  graph.yield %w : !t
}
func.func @main(%x: !t, %a: !t {tilec.state = @a}, %b: !t {tilec.state = @b})
    -> (!t {tilec.state = @a}, !t {tilec.state = @b}) {
  %last, %rows = graph.repeat 2(%x) : (!t) -> (!t, tensor<2x4xf32>) {
  ^body(%h: !t):
    %next = graph.map <"a = in0:f32; b = exp(a); yield b">(%h) : (!t) -> !t
    graph.yield %next, %next : !t, !t
  }
  %first = graph.view %rows <[4] -> [0, d0]> : tensor<2x4xf32> -> !t
  %second = graph.view %rows <[4] -> [1, d0]> : tensor<2x4xf32> -> !t
  return %second, %first : !t, !t
}
