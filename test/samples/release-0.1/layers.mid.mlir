#layout = #mid.layout<{axes = [{block = 5, extent = 5}, {block = 16, extent = 48, panel = 8, stride = 1}], order = [1, 0, 1], points = 3}>
#layout1 = #mid.layout<{axes = [{block = 16, extent = 5, panel = 16}, {block = 8, chunks = 2, extent = 48, panel = 8, period = 24, stride = 1}], order = [0, 1, 0, 1], points = 3}>
#layout2 = #mid.layout<{axes = [{block = 16, extent = 5, panel = 16}, {block = 8, chunks = 2, extent = 48, panel = 8, period = 24, stride = 1}], order = [0, 1, 0, 1], points = 4, serial = true}>
#layout3 = #mid.layout<{axes = [{block = 48, extent = 48}, {block = 8, chunks = 2, extent = 48, panel = 8, period = 24, stride = 1}], order = [1, 0, 1], points = 4, serial = true}>
#layout4 = #mid.layout<{axes = [{extent = 3, stride = 1}, {block = 16, extent = 5, panel = 16}, {block = 48, extent = 48}], order = [1, 2, 1], points = 4}>
#layout5 = #mid.layout<{axes = [{block = 3, extent = 3}, {block = 5, extent = 5}, {block = 16, extent = 48, panel = 8, stride = 1}], order = [0, 2, 1, 2], points = 3}>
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
  func.func @main() attributes {tilec.interface = {inputs = [{name = "input_0", shape = [5, 48]}], operations = [{grid = [{block = 16 : i64, extent = 5 : i64, name = "rows"}, {block = 48 : i64, extent = 48 : i64, name = "cols"}, {block = 8 : i64, chunks = 2 : i64, extent = 48 : i64, name = "inner", parts = 3 : i64}], kind = "contract", location = "layers.mlir:8:8", multiply_adds = 34560 : i64, name = "layer.{0..2}", precision = "f32", shapes = "5x48xf32, 48x48xf32 \E2\86\92 5x48xf32"}, {grid = [{block = 5 : i64, extent = 5 : i64, name = "d0"}, {block = 16 : i64, extent = 48 : i64, name = "d1", parts = 3 : i64}], kind = "map", location = "layers.mlir:9:8", name = "layer.*/tanh", precision = "f32", shapes = "5x48xf32 \E2\86\92 5x48xf32"}], outputs = [{name = "output_0", shape = [5, 48]}]}} {
    %0 = mid.input 0 <[5, 48] -> [d0, d1]> : tensor<5x48xf32, #layout> loc(#loc5)
    %1 = mid.redistribute "layout"(%0) [#graph.index<[5, 48] -> [d0, d1]>] : (tensor<5x48xf32, #layout>) -> tensor<5x48xf32, #layout> loc(#loc5)
    %2 = mid.repeat 3(%1) : (tensor<5x48xf32, #layout>) -> tensor<5x48xf32, #layout> {
    ^bb0(%arg0: tensor<5x48xf32, #layout> loc("layers.mlir":8:8)):
      %3 = mid.redistribute "layout"(%arg0) [#graph.index<[5, 48] -> [d0, d1]>] {tilec.origin = 0 : i64} : (tensor<5x48xf32, #layout>) -> tensor<5x48xf32, #layout1> loc(#loc5)
      %4 = mid.redistribute "inputs"(%3) [#graph.index<[5, 48] -> [d0, d1]>] {tilec.origin = 0 : i64} : (tensor<5x48xf32, #layout1>) -> tensor<5x48xf32, #layout2> loc(#loc5)
      %5 = mid.constant "spread" [@layer.0, @layer.1, @layer.2] <[48, 48] -> [d1, d0]> {tilec.origin = 0 : i64} : tensor<48x48xf32, #layout3> loc(#loc5)
      %6 = mid.compute {stored = [[5, 48], [48, 48]], task = {kind = "contract", operands = [{shape = [5, 48]}, {shape = [48, 48]}], results = [{shape = [5, 48]}]}} on {blocks = [16, 48, 8], chunks = 2, grid_order = [2, 0, 1], paired = true, swap = true}(%4, %5) {tilec.origin = 0 : i64} : (tensor<5x48xf32, #layout2>, tensor<48x48xf32, #layout3>) -> tensor<3x5x48xf32, #layout4> loc(#loc5)
      %7 = mid.redistribute "partial_sums"(%6) [#graph.index<[3, 5, 48] -> [d0, d1, d2]>] {tilec.origin = 0 : i64} : (tensor<3x5x48xf32, #layout4>) -> tensor<3x5x48xf32, #layout5> loc(#loc5)
      %8 = mid.compute {finishes = true, stored = [[3, 5, 48]], task = {kind = "reduce", operands = [{shape = [3, 5, 48]}], results = [{shape = [5, 48]}]}} on {blocks = [5, 16, 3], grid_order = [2, 1, 0], panel = 8, panel_axis = 1}(%7) {tilec.origin = 0 : i64} : (tensor<3x5x48xf32, #layout5>) -> tensor<5x48xf32, #layout> loc(#loc5)
      %9 = mid.compute {stored = [[5, 48]], task = {operands = [{shape = [5, 48]}], program = "a = in0:f32; b = tanh(a); yield b", results = [{shape = [5, 48]}]}} on {blocks = [5, 16], grid_order = [0, 1], panel = 8, panel_axis = 1}(%8) {tilec.origin = 1 : i64} : (tensor<5x48xf32, #layout>) -> tensor<5x48xf32, #layout> loc(#loc6)
      %10 = mid.redistribute "layout"(%9) [#graph.index<[5, 48] -> [d0, d1]>] {tilec.origin = 1 : i64} : (tensor<5x48xf32, #layout>) -> tensor<5x48xf32, #layout> loc(#loc6)
      mid.yield %10 : tensor<5x48xf32, #layout> loc(#loc6)
    } loc(#loc5)
    mid.output %2 to 0 <[5, 48] -> [d0, d1]> : tensor<5x48xf32, #layout> loc(#loc6)
    return loc(#loc4)
  } loc(#loc4)
} loc(#loc)
#loc = loc("layers.mlir":0:0)
#loc1 = loc("layers.mlir":13:9)
#loc2 = loc("layers.mlir":14:9)
#loc3 = loc("layers.mlir":15:9)
#loc4 = loc("layers.mlir":12:1)
#loc6 = loc("layers.mlir":9:8)
