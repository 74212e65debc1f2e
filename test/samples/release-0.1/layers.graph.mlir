#loc4 = loc("layers.mlir":12:1)
#loc5 = loc("layers.mlir":8:8)
module attributes {tilec.target = {tiles = 4 : i64}} {
  graph.expression @layer.0 {
    %0 = graph.weight "layer.0.weight" : tensor<48x48xf32> loc(#loc1)
    graph.yield %0 : tensor<48x48xf32> loc(#loc1)
  } loc(#loc1)
  graph.expression @layer.1 {
    %0 = graph.weight "layer.1.weight" : tensor<48x48xf32> loc(#loc2)
    graph.yield %0 : tensor<48x48xf32> loc(#loc2)
  } loc(#loc2)
  graph.expression @layer.2 {
    %0 = graph.weight "layer.2.weight" : tensor<48x48xf32> loc(#loc3)
    graph.yield %0 : tensor<48x48xf32> loc(#loc3)
  } loc(#loc3)
  func.func @main(%arg0: tensor<5x48xf32> loc("layers.mlir":12:1)) -> tensor<5x48xf32> attributes {tilec.interface = {inputs = [{name = "input_0", shape = [5, 48]}], outputs = [{name = "output_0", shape = [5, 48]}]}} {
    %0 = graph.repeat 3(%arg0) : (tensor<5x48xf32>) -> tensor<5x48xf32> {
    ^bb0(%arg1: tensor<5x48xf32> loc("layers.mlir":8:8)):
      %1 = graph.constant [@layer.0, @layer.1, @layer.2] : tensor<48x48xf32> loc(#loc5)
      %2 = graph.view %1 <[48, 48] -> [d1, d0]> : tensor<48x48xf32> -> tensor<48x48xf32> loc(#loc5)
      %3 = graph.contract(%arg1, %2) {tilec.finish = "{}", tilec.name = "layer.{0..2}", tilec.pin = "{\22grid\22:{\22inner\22:3},\22chunks\22:2}"} : (tensor<5x48xf32>, tensor<48x48xf32>) -> tensor<5x48xf32> loc(#loc5)
      %4 = graph.map <"a = in0:f32; b = tanh(a); yield b">(%3) {tilec.name = "layer.*/tanh"} : (tensor<5x48xf32>) -> tensor<5x48xf32> loc(#loc6)
      graph.yield %4 : tensor<5x48xf32> loc(#loc6)
    } loc(#loc5)
    return %0 : tensor<5x48xf32> loc(#loc7)
  } loc(#loc4)
} loc(#loc)
#loc = loc("layers.mlir":0:0)
#loc1 = loc("layers.mlir":13:9)
#loc2 = loc("layers.mlir":14:9)
#loc3 = loc("layers.mlir":15:9)
#loc6 = loc("layers.mlir":9:8)
#loc7 = loc("layers.mlir":19:3)
